// SPDX-License-Identifier: MIT
/* Hangs every holding and mapping of a snapshot under its process, its cgroup or the kernel. */
#include "analysis/why.h"

#include <string.h>

#include "analysis/holding_group.h"
#include "analysis/process_note.h"
#include "analysis/why_crowds.h"
#include "analysis/why_items.h"
#include "analysis/why_mapping.h"
#include "analysis/why_node.h"
#include "base/cleanup.h"
#include "model/cgroup_search.h"

#define BRIEF_CHILDREN 8
/* A node with its share of slack, and its label and cells in a table of text. */
#define NODE_BYTES 1024

struct builder {
	const struct snapshot *snapshot;
	const struct why_query *query;
	struct why *why;
	uint64_t lines;
	struct why_items items;
	/* If the tree would pass the budget: a place keeps this many objects, and all this large.
	 */
	size_t objects_kept;
	int64_t least_bytes;
	int64_t explained[LINE_COUNT];
	struct why_node *parent; /* of the objects that are being added */
};

static void set_pages(struct builder *builder, struct why_node *node, enum line line, int64_t bytes)
{
	const int64_t page_size = builder->snapshot->page_size;

	node->bytes = bytes;
	node->line = line_infos[line].name;
	/* Slab objects share their pages with others. */
	if (line != LINE_KERNEL_SLAB && page_size > 0)
		node->pages = howmany(bytes, page_size);
	builder->explained[line] += bytes;
}

/* An object that lies in one line is a leaf; any other gets a child for each of its lines. */
static int add_pages(struct builder *builder, struct why_node *object,
		     const int64_t lines[LINE_COUNT])
{
	size_t used = 0;

	for (enum line line = 0; line < LINE_COUNT; line++)
		used += lines[line] > 0;
	for (enum line line = 0; line < LINE_COUNT; line++) {
		struct why_node *node = object;

		if (lines[line] <= 0)
			continue;
		if (used > 1)
			node = why_node_add(object, WHY_PAGES, line_infos[line].meaning);
		if (!node)
			return -ENOMEM;
		node->estimated = object->estimated;
		set_pages(builder, node, line, lines[line]);
	}
	return 0;
}

static int add_group(void *context, const struct holding_group *group,
		     const int64_t lines[LINE_COUNT])
{
	struct builder *builder = context;
	const struct reference *reference = group->largest.reference;
	const struct holding *holding = group->largest.holding;
	struct why_node *node = why_node_add(builder->parent, WHY_OBJECT,
					     holding_group_name(&builder->why->names, group));

	if (!node)
		return -ENOMEM;
	node->counted = kind_infos[kind_by_name(holding->kind)].plural;
	node->count = kind_infos[kind_by_name(holding->kind)].counted && group->objects ?
			      group->objects :
			      group->things;
	node->noun = holding_group_noun(group);
	node->kind = holding->kind;
	node->via = reference ? reference->via : NULL;
	node->chain = holding->chain;
	node->gone = holding->deleted;
	node->estimated = group->estimated;
	if (group->whole_bytes != group->bytes)
		node->whole_bytes = group->whole_bytes;
	if (group->things == 1) {
		node->id = holding->id;
		node->fd =
			reference ? value_add(reference->fd, holding->references.fd_base) : UNKNOWN;
	}
	return add_pages(builder, node, lines);
}

static int compare_mappings(const void *a, const void *b)
{
	return strcmp(mapping_object(*(const struct mapping *const *)a),
		      mapping_object(*(const struct mapping *const *)b));
}

/* One object, by the `count` mappings that a process has of it. */
static int add_mapped_object(struct builder *builder, const struct mapping *const *mappings,
			     size_t count)
{
	struct why_node *node =
		why_node_add(builder->parent, WHY_OBJECT, mapping_object(mappings[0]));
	const enum line line = mapping_likely_line(mappings[0]);
	const struct mapping *largest = mappings[0];
	bool one_line = true;

	if (!node)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		node->bytes += mappings[i]->usage.weighted;
		one_line &= mapping_likely_line(mappings[i]) == line;
		if (mappings[i]->usage.weighted > largest->usage.weighted)
			largest = mappings[i];
	}
	node->via = "mapping";
	node->count = (int64_t)count;
	node->kind = largest->type;
	/* What it weighs is exact; how much of a file's mappings lies in one line is not. */
	node->estimated = mapping_spans_lines(largest) && !why_spans_mappings(builder->lines);
	set_pages(builder, node, line, node->bytes);
	if (!one_line)
		node->line = total_names[TOTAL_PROCESS];
	return 0;
}

static int add_mappings(struct builder *builder, const struct process *process)
{
	AUTO(memory_free)
	const struct mapping **chosen =
		calloc(process->mappings.count, sizeof(const struct mapping *));
	size_t count = 0;
	int err = 0;

	if (!chosen)
		return -ENOMEM;
	ARRAY_FOR_EACH(mapping, &process->mappings)
		if (mapping->usage.weighted > 0 &&
		    builder->lines & WHY_LINE(mapping_likely_line(mapping)))
			chosen[count++] = mapping;
	qsort(chosen, count, sizeof(const struct mapping *), compare_mappings);
	for (size_t first = 0, end = 0; first < count && !err; first = end) {
		while (end < count && compare_mappings(&chosen[first], &chosen[end]) == 0)
			end++;
		err = add_mapped_object(builder, chosen + first, end - first);
	}
	return err;
}

static int add_whole_process(struct builder *builder, const struct process *process)
{
	struct why_node *node = why_node_add(builder->parent, WHY_OBJECT, "mapped memory");

	if (!node)
		return -ENOMEM;
	set_pages(builder, node, LINE_PROCESS_ANON, process->usage.weighted);
	node->line = total_names[TOTAL_PROCESS];
	return 0;
}

static int add_resident(struct builder *builder, const struct process *process)
{
	const bool by_anon = process->parts.anon != UNKNOWN;
	struct why_node *node = why_node_add(builder->parent, WHY_OBJECT,
					     by_anon ? "anonymous memory, by its resident size" :
						       "mapped memory, by its resident size");

	if (!node)
		return -ENOMEM;
	set_pages(builder, node, LINE_PROCESS_ANON,
		  by_anon ? process->parts.anon : process->resident);
	node->estimated = true;
	if (!by_anon)
		node->line = total_names[TOTAL_PROCESS];
	return 0;
}

/* Each holder gets the same share as in its `held`. */
static int add_portions(struct portions *portions, const struct why_item *item)
{
	int err = 0;

	for (size_t i = 0; i < item->count && !err; i++) {
		const struct holding *holding = item->holdings[i];
		const size_t holders = holding->references.list.count;
		struct portion portion = { holding, NULL, holding->bytes };

		if (holders) {
			portion.reference = &holding->references.list.items[item->holder];
			portion.bytes = value_part(holding->bytes, item->holder, holders);
		}
		err = portions_add(portions, portion);
	}
	return err;
}

/* Right after its objects were added, so that the whole tree never has them all. */
static void cut_to_budget(struct builder *builder, struct why_node *node)
{
	const struct why_query *query = builder->query;
	const size_t shown = query->top ?: query->brief ? BRIEF_CHILDREN : SIZE_MAX;

	if (builder->objects_kept &&
	    why_node_cut(node, MIN(builder->objects_kept, shown), builder->least_bytes))
		builder->why->cut |= builder->objects_kept < shown;
}

/* Adds `count` items that have one place. */
static int add_objects(struct builder *builder, struct why_node *branch,
		       const struct why_item *items, size_t count)
{
	AUTO(portions_free) struct portions portions = { 0 };
	const struct process *process = items->place.process;
	int err = 0;

	builder->parent = process ? why_node_add(branch, WHY_PROCESS, process->comm) : branch;
	if (!builder->parent)
		return -ENOMEM;
	if (process) {
		builder->parent->pid = process->pid;
		builder->parent->cmdline = process->cmdline;
		if (why_needs_mappings(builder->lines))
			builder->parent->note = process_note(&builder->why->names, process);
	}
	for (size_t i = 0; i < count && !err; i++)
		if (items[i].holdings)
			err = add_portions(&portions, &items[i]);
		else if (process && why_shows_whole(builder->query, process))
			err = add_whole_process(builder, process);
		else if (process && why_shows_resident(builder->query, process))
			err = add_resident(builder, process);
		else if (process)
			err = add_mappings(builder, process);
	if (!err)
		err = holding_groups_visit(&portions, builder->query->brief, add_group, builder);
	cut_to_budget(builder, builder->parent);
	return err;
}

static int add_items(struct builder *builder, struct why_node *kernel)
{
	const size_t count = builder->items.list.count;
	const struct why_item *items = builder->items.list.items;
	struct why_node *branch = NULL;
	int err = 0;

	for (size_t first = 0, end = 0; first < count && !err; first = end) {
		const struct why_place *place = &items[first].place;

		while (end < count && why_places_equal(place, &items[end].place))
			end++;
		if (why_place_is_kernel(place))
			branch = kernel;
		else if (!first || !why_places_share_branch(place, &items[first - 1].place))
			branch = why_node_add(&builder->why->root, WHY_CGROUP, place->cgroup);
		if (!branch)
			return -ENOMEM;
		branch->gone = place->dead_id != 0;
		if (branch != kernel && !branch->note)
			branch->note = snapshot_cgroup_title(&builder->why->names,
							     builder->snapshot, place->cgroup);
		err = add_objects(builder, branch, items + first, end - first);
	}
	return err;
}

/* Half of the nodes go evenly to the places, and half to the largest objects wherever they are. */
static void plan_for_budget(struct builder *builder)
{
	const size_t nodes_max = builder->snapshot->output_bytes / NODE_BYTES;
	const struct why_item *previous = NULL;
	size_t objects = 0, places = 1;

	ARRAY_FOR_EACH(item, &builder->items.list) {
		objects += item->count;
		places += previous && !why_places_equal(&previous->place, &item->place);
		previous = item;
	}
	if (!nodes_max || objects <= nodes_max)
		return;
	builder->objects_kept = MAX(nodes_max / 2 / places, 1);
	builder->least_bytes = builder->snapshot->sheet.physical / (int64_t)(nodes_max / 2 + 1);
}

static int64_t sum_lines(const int64_t bytes[LINE_COUNT], uint64_t lines)
{
	int64_t sum = 0;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (lines & WHY_LINE(line))
			sum += MAX(bytes[line], 0);
	return sum;
}

/* Adds what the sheet has of these lines beyond their objects, as if it all lay in `line`. */
static int add_remainder(struct builder *builder, struct why_node *parent, uint64_t lines,
			 enum line line)
{
	const int64_t bytes = sum_lines(builder->snapshot->sheet.lines, lines);
	const int64_t explained = sum_lines(builder->explained, lines);
	struct why_node *node;

	if (bytes <= explained)
		return 0;
	node = why_node_add(parent, WHY_PAGES,
			    explained ? "not traced to an object" : line_infos[line].meaning);
	if (!node)
		return -ENOMEM;
	set_pages(builder, node, line, bytes - explained);
	if (lines == WHY_MAPPED_LINES)
		node->line = total_names[TOTAL_PROCESS];
	else
		node->estimated = (lines & WHY_MAPPED_LINES && explained) ||
				  snapshot_line_is_rough(builder->snapshot, line);
	return 0;
}

/* The lines of mappings are known only together, so they go together where they can. */
static int add_remainders(struct builder *builder, struct why_node *kernel)
{
	struct why_node *root = &builder->why->root;
	uint64_t lines = builder->lines;
	int err = 0;

	if (why_spans_mappings(lines) && builder->explained[LINE_PROCESS_ANON]) {
		err = add_remainder(builder, root, WHY_MAPPED_LINES, LINE_PROCESS_ANON);
		lines &= ~WHY_MAPPED_LINES;
	}
	for (enum line line = 0; line < LINE_COUNT && !err; line++)
		err = add_remainder(builder, line_infos[line].total == TOTAL_KERNEL ? kernel : root,
				    lines & WHY_LINE(line), line);
	return err;
}

static bool covers_machine(const struct why_query *query)
{
	return !filter_picks_processes(&query->filter) &&
	       filter_matches_cgroup(&query->filter, NULL);
}

static int build(struct builder *builder)
{
	AUTO(why_node_release) struct why_node kernel = why_node_make(WHY_KERNEL, "kernel");
	struct why_node *slot;
	int err = why_items_fill(&builder->items, builder->snapshot, builder->query);

	plan_for_budget(builder);
	if (!err)
		err = add_items(builder, &kernel);
	if (!err && covers_machine(builder->query))
		err = add_remainders(builder, &kernel);
	if (err)
		return err;
	slot = why_node_add(&builder->why->root, WHY_KERNEL, NULL);
	if (!slot)
		return -ENOMEM;
	*slot = kernel;
	kernel = (struct why_node){ 0 };
	return builder->why->names.exhausted ? -ENOMEM : 0;
}

static bool has_rough_lines(const struct snapshot *snapshot, uint64_t lines)
{
	for (enum line line = 0; line < LINE_COUNT; line++)
		if (lines & WHY_LINE(line) && snapshot_line_is_rough(snapshot, line))
			return true;
	return false;
}

static const char *root_name(const struct why_query *query)
{
	if (query->subject)
		return query->subject;
	return covers_machine(query) ? "memory in use" : "memory mapped or held";
}

int why_new(const struct snapshot *snapshot, const struct why_query *query, struct why **out)
{
	AUTO(why_free) struct why *why = calloc(1, sizeof(*why));
	struct builder builder = {
		.snapshot = snapshot,
		.query = query,
		.why = why,
		.lines = why_lines(query->subject),
	};
	int err;

	if (!why)
		return -ENOMEM;
	why->root = why_node_make(WHY_ROOT, root_name(query));
	err = build(&builder);
	why_items_free(&builder.items);
	if (err)
		return err;

	why_node_settle(&why->root);
	if (query->brief && !query->top && why_join_crowds(why, snapshot->page_size))
		return -ENOMEM;
	/* However roughly it was divided, a sum that is the sheet's own is exact. */
	if (covers_machine(query) && !has_rough_lines(snapshot, builder.lines) &&
	    why->root.bytes == sum_lines(snapshot->sheet.lines, builder.lines))
		why->root.estimated = false;
	if (query->top)
		why_node_fold(&why->root, query->top, 0);
	else if (query->brief)
		why_node_fold(&why->root, BRIEF_CHILDREN, why->root.bytes / 100);
	*out = MOVE(why);
	return 0;
}

void why_free(struct why **why)
{
	if (!*why)
		return;
	why_node_release(&(*why)->root);
	names_free(&(*why)->names);
	memory_free(why);
}
