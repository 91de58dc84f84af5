// SPDX-License-Identifier: MIT
/* Lists, red-black trees, maple trees and xarrays. */
#include "account/decode/containers.h"

#include <errno.h>

#include "base/hash.h"

#define TREE_DEPTH_MAX 64
/* A damaged hash table can have millions of buckets that each lead into a long list. */
#define WASTED_STEPS_MAX (1 << 20)

#define XA_SLOTS_MAX 64

#define MAPLE_SLOTS_MAX 16

int addresses_add(struct addresses *addresses, uint64_t address)
{
	uint64_t *slot;

	addresses->added++;
	/* Reservoir sampling. The same input gives the same sample, so estimates hold still. */
	if (addresses->sample_max && addresses->list.count == addresses->sample_max) {
		const size_t place = hash_mix(addresses->added) % addresses->added;

		if (place < addresses->sample_max)
			addresses->list.items[place] = address;
		return 0;
	}
	slot = ARRAY_PUSH(&addresses->list);
	if (!slot)
		return -ENOMEM;
	*slot = address;
	return 0;
}

bool addresses_are_full(struct reader *reader, const struct addresses *addresses)
{
	const bool full =
		addresses->list.count >= MIN(reader->items_max ?: SIZE_MAX, CONTAINER_ITEMS_MAX) ||
		(addresses->sample_max && addresses->added >= CONTAINER_ITEMS_MAX);

	reader->oversized += full;
	return full;
}

void addresses_make_set(struct addresses *addresses)
{
	uint64_t previous = 0;
	size_t kept = 0;

	ARRAY_SORT_BY_FIRST_WORD(&addresses->list);
	ARRAY_FOR_EACH(address, &addresses->list) {
		if (*address != previous)
			addresses->list.items[kept++] = previous = *address;
	}
	addresses->list.count = kept;
}

void addresses_prefetch(struct reader *reader, const struct addresses *addresses, size_t index,
			size_t bytes)
{
	if (index % PREFETCH_MAX == 0)
		reader_prefetch(reader, addresses->list.items + index,
				MIN(addresses->list.count - index, PREFETCH_MAX), bytes);
}

/* The items from `first` on end in a loop of that length: keeps one round of it. */
static void drop_repeats(struct addresses *out, size_t first, size_t loop)
{
	const uint64_t *items = out->list.items;

	while (first + loop < out->list.count && items[first] != items[first + loop])
		first++;
	out->list.count = first + loop;
}

static bool lists_are_hopeless(struct reader *reader)
{
	const bool hopeless = reader->wasted_steps > WASTED_STEPS_MAX;

	reader->oversized += hopeless;
	return hopeless;
}

/* Follows the pointer at `next_offset` in each node, and notices a loop as Brent does. */
static int collect_nodes(struct reader *reader, uint64_t node, uint64_t end, uint64_t next_offset,
			 uint64_t node_offset, struct addresses *out)
{
	size_t first = out->list.count, landmark_step = 0;
	uint64_t landmark = 0;

	if (lists_are_hopeless(reader))
		return 0;
	for (size_t steps = 1; node && node != end && !(node & 1); steps++) {
		uint64_t next;

		if (!read_bytes(reader, node + next_offset, &next, sizeof(next))) {
			reader->wasted_steps += steps;
			break;
		}
		if (node == landmark && !out->sample_max)
			drop_repeats(out, first, steps - landmark_step);
		if (node == landmark || addresses_are_full(reader, out)) {
			reader->failures++;
			reader->wasted_steps += steps;
			break;
		}
		if (addresses_add(out, node - node_offset))
			return -ENOMEM;
		if (powerof2(steps)) {
			landmark = node;
			landmark_step = steps;
		}
		node = next;
	}
	return 0;
}

int collect_list(struct reader *reader, uint64_t head, const char *link, struct addresses *out)
{
	uint64_t offset = field_offset(reader, link);

	if (!has_field(reader, link))
		return 0;
	return collect_nodes(reader, read_word(reader, head), head, 0, offset, out);
}

int collect_list_start(struct reader *reader, uint64_t head, const char *link, size_t most,
		       struct addresses *out)
{
	int err = 0;

	for (uint64_t node = read_word(reader, head); node && node != head && most-- && !err;
	     node = read_word(reader, node))
		err = addresses_add(out, field_container(reader, node, link));
	return err;
}

int collect_chain(struct reader *reader, uint64_t first, const char *next, struct addresses *out)
{
	uint64_t offset = field_offset(reader, next);

	return has_field(reader, next) ? collect_nodes(reader, first, 0, offset, 0, out) : 0;
}

struct tree_walk {
	struct reader *reader;
	size_t steps;
	const char *link;
	struct addresses *out;
	xarray_visitor visit;
	void *context;
};

/* Every node must name the parent that we came from, which rules out loops and reused nodes. */
static bool may_descend(struct tree_walk *walk, bool parent_agrees, int depth)
{
	if (walk->out && addresses_are_full(walk->reader, walk->out))
		return false;
	if (parent_agrees && depth < TREE_DEPTH_MAX && walk->steps++ < CONTAINER_ITEMS_MAX)
		return true;
	walk->reader->failures++;
	walk->reader->oversized += walk->steps > CONTAINER_ITEMS_MAX;
	return false;
}

static int walk_rb_node(struct tree_walk *walk, uint64_t node, uint64_t parent, int depth)
{
	struct reader *reader = walk->reader;
	uint64_t left, right;
	int err;

	if (!node || !may_descend(walk,
				  (read_field(reader, node, "rb_node.__rb_parent_color") &
				   ~RB_COLOUR_BITS) == parent,
				  depth))
		return 0;
	left = read_field(reader, node, "rb_node.rb_left");
	right = read_field(reader, node, "rb_node.rb_right");
	err = walk_rb_node(walk, left, node, depth + 1);
	if (!err)
		err = addresses_add(walk->out, field_container(reader, node, walk->link));
	return err || right == left ? err : walk_rb_node(walk, right, node, depth + 1);
}

/* Order does not matter to a sample, so many nodes are fetched at once. */
static int sample_rb_nodes(struct tree_walk *walk, const uint64_t *nodes, const uint64_t *parents,
			   size_t count, int depth)
{
	struct reader *reader = walk->reader;
	uint64_t children[2 * PREFETCH_MAX], theirs[2 * PREFETCH_MAX];
	size_t found = 0;
	int err = 0;

	reader_prefetch(reader, nodes, count, field_bytes(reader, "rb_node"));
	for (size_t i = 0; i < count && !err; i++) {
		const uint64_t parent = read_field(reader, nodes[i], "rb_node.__rb_parent_color");

		if (!nodes[i] ||
		    !may_descend(walk, (parent & ~RB_COLOUR_BITS) == parents[i], depth))
			continue;
		theirs[found] = nodes[i];
		children[found] = read_field(reader, nodes[i], "rb_node.rb_left");
		found += children[found] != 0;
		theirs[found] = nodes[i];
		children[found] = read_field(reader, nodes[i], "rb_node.rb_right");
		found += children[found] != 0;
		err = addresses_add(walk->out, field_container(reader, nodes[i], walk->link));
	}
	for (size_t i = 0; i < found && !err; i += PREFETCH_MAX)
		err = sample_rb_nodes(walk, children + i, theirs + i, MIN(found - i, PREFETCH_MAX),
				      depth + 1);
	return err;
}

int collect_rbtree(struct reader *reader, uint64_t root, const char *link, struct addresses *out)
{
	struct tree_walk walk = { .reader = reader, .link = link, .out = out };

	if (out->sample_max)
		return sample_rb_nodes(&walk, &(uint64_t){ read_word(reader, root) },
				       &(uint64_t){ 0 }, 1, 0);
	return walk_rb_node(&walk, read_word(reader, root), 0, 0);
}

static bool is_tree_node(uint64_t entry)
{
	return (entry & XA_INTERNAL_MASK) == XA_INTERNAL && entry > XA_SMALLEST_NODE;
}

static int walk_maple_node(struct tree_walk *walk, uint64_t tagged, uint64_t parent, uint64_t max,
			   int depth)
{
	struct reader *reader = walk->reader;
	uint64_t node = tagged & ~MAPLE_NODE_MASK, pivots[MAPLE_SLOTS_MAX], slots[MAPLE_SLOTS_MAX];
	int64_t type = (int64_t)(tagged >> MAPLE_NODE_TYPE_SHIFT & MAPLE_NODE_TYPE_MASK);
	bool gaps = type == constant(reader, "maple_type.maple_arange_64");
	bool leaf = type == constant(reader, "maple_type.maple_leaf_64");
	const char *slot_path = gaps ? "maple_arange_64.slot" : "maple_range_64.slot";
	size_t count = MIN(field_bytes(reader, slot_path) / sizeof(slots[0]), MAPLE_SLOTS_MAX);
	uint64_t named_parent = read_field(reader, node, "maple_node.parent") & ~MAPLE_NODE_MASK;
	int err = 0;

	if (!count || !may_descend(walk, named_parent == (parent & ~MAPLE_NODE_MASK), depth))
		return 0;
	read_bytes(reader, field_address(reader, node, "maple_range_64.pivot"), pivots,
		   (count - 1) * sizeof(pivots[0]));
	read_bytes(reader, field_address(reader, node, slot_path), slots, count * sizeof(slots[0]));
	pivots[count - 1] = max;

	for (size_t i = 0; i < count && !err && (pivots[i] || !i); i++) {
		if (slots[i] > XA_SMALLEST_NODE)
			err = leaf ? addresses_add(walk->out, slots[i]) :
				     walk_maple_node(walk, slots[i], node, pivots[i], depth + 1);
		if (pivots[i] >= max)
			break;
	}
	return err;
}

int collect_maple(struct reader *reader, uint64_t tree, struct addresses *out)
{
	struct tree_walk walk = { .reader = reader, .out = out };
	uint64_t root = read_field(reader, tree, "maple_tree.ma_root");

	if (is_tree_node(root))
		return walk_maple_node(&walk, root, tree, UINT64_MAX, 0);
	return root > XA_SMALLEST_NODE ? addresses_add(out, root) : 0;
}

static int walk_xa_node(struct tree_walk *walk, uint64_t node, uint64_t parent, uint64_t first,
			int depth)
{
	struct reader *reader = walk->reader;
	uint64_t slots[XA_SLOTS_MAX], shift = read_field(reader, node, "xa_node.shift");
	size_t count = MIN(field_bytes(reader, "xa_node.slots") / sizeof(slots[0]), XA_SLOTS_MAX);
	int err = 0;

	if (!may_descend(walk, shift < 64 && read_field(reader, node, "xa_node.parent") == parent,
			 depth))
		return 0;
	read_bytes(reader, field_address(reader, node, "xa_node.slots"), slots,
		   count * sizeof(slots[0]));
	for (uint64_t i = 0; i < count && !err; i++) {
		uint64_t entry = slots[i], index = first + (i << shift);

		if (is_tree_node(entry)) {
			err = walk_xa_node(walk, entry - XA_INTERNAL, node, index, depth + 1);
			continue;
		}
		/* A sibling repeats an earlier slot: the entry spans several. */
		if ((entry & XA_INTERNAL_MASK) == XA_INTERNAL)
			entry = entry >> 2 < i ? slots[entry >> 2] : 0;
		if (entry && (entry & XA_INTERNAL_MASK) != XA_INTERNAL)
			err = walk->visit(walk->context, index, 1ULL << shift, entry);
	}
	return err;
}

static int walk_xarray(struct tree_walk *walk, uint64_t xarray)
{
	uint64_t head = read_field(walk->reader, xarray, "xarray.xa_head");

	if (is_tree_node(head))
		return walk_xa_node(walk, head - XA_INTERNAL, 0, 0, 0);
	if (head > XA_SMALLEST_NODE || xarray_is_value(head))
		return walk->visit(walk->context, 0, 1, head);
	return 0;
}

int visit_xarray(struct reader *reader, uint64_t xarray, xarray_visitor visit, void *context)
{
	struct tree_walk walk = { .reader = reader, .visit = visit, .context = context };

	return walk_xarray(&walk, xarray);
}

static int add_pointer(void *context, uint64_t index, uint64_t span, uint64_t entry)
{
	(void)index;
	(void)span;
	return xarray_is_value(entry) ? 0 : addresses_add(context, entry);
}

int collect_xarray(struct reader *reader, uint64_t xarray, struct addresses *out)
{
	struct tree_walk walk = {
		.reader = reader, .out = out, .visit = add_pointer, .context = out
	};

	return walk_xarray(&walk, xarray);
}
