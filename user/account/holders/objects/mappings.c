// SPDX-License-Identifier: MIT
/* The vm_area_structs of an address space, and what hangs off them. */
#include "account/decode/vma.h"
#include "account/holders/objects/pile.h"

/* Fewer cannot reach PILE_BYTES_MIN, and their tree is not walked. */
#define MAPPINGS_MANY 1024
#define PER_MAPLE_NODE 16 /* at most */
#define LINKS_MAX 8	  /* of a mapping to anon_vmas: one for each generation of forks */

static void measure_bare(struct footprint *footprint, uint64_t vma)
{
	footprint_add(footprint, vma);
	footprint_add_optional(footprint, vma, "vm_area_struct.vm_lock");
}

static void measure_mapping(struct footprint *footprint, uint64_t vma)
{
	AUTO(addresses_free) struct addresses links = { 0 };
	struct reader *reader = footprint->ctx->reader;
	const uint64_t anon = read_field(reader, vma, "vm_area_struct.anon_vma");
	const uint64_t top = read_field(reader, anon, "anon_vma.rb_root.rb_root.rb_node");

	measure_bare(footprint, vma);
	footprint_add_optional(footprint, vma, "vm_area_struct.vm_policy");
	footprint_add_file(footprint, read_field(reader, vma, "vm_area_struct.vm_file"));
	if (!anon ||
	    collect_list_start(reader, field_address(reader, vma, "vm_area_struct.anon_vma_chain"),
			       "anon_vma_chain.same_vma", LINKS_MAX, &links))
		return;
	ARRAY_FOR_EACH(link, &links.list) {
		footprint_add(footprint, *link);
		/* Of all mappings that share an anon_vma, only one is at the top of its tree. */
		if (field_address(reader, *link, "anon_vma_chain.rb") == top)
			footprint_add(footprint, anon);
	}
}

static int measure_space(struct footprint *footprint, const struct space *space, int64_t count,
			 object_measure measure)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = MIN(count, PILE_SAMPLE) };
	struct reader *reader = footprint->ctx->reader;
	int err = vmas_collect(reader, space->mm, &sample);

	footprint_add_sample(footprint, &sample, count, measure);
	if (has_field(reader, "mm_struct.mm_mt"))
		footprint_add_share(footprint,
				    read_field(reader, space->mm, "mm_struct.mm_mt.ma_root") &
					    ~MAPLE_NODE_MASK,
				    (double)count / PER_MAPLE_NODE);
	return err;
}

int hold_mappings(struct holder_context *ctx)
{
	struct footprint each = { .ctx = ctx };
	int64_t all = 0;
	bool crowd;
	int err = 0;

	ARRAY_FOR_EACH(space, &ctx->census->spaces)
		all += space->walked ? space->map_count : 0;
	crowd = all >= MAPPINGS_MANY &&
		all * (int64_t)field_bytes(ctx->reader, "vm_area_struct") >= PILE_CROWD_BYTES;
	ARRAY_FOR_EACH(space, &ctx->census->spaces) {
		AUTO(pile_destroy)
		struct pile pile = PILE(ctx, .kind = KIND_MAPPINGS, .count = space->map_count,
					.in_crowd = crowd);

		if (err || !space->walked || (!crowd && pile.count < MAPPINGS_MANY))
			continue;
		if (pile.count >= MAPPINGS_MANY) {
			err = measure_space(&pile.footprint, space, pile.count, measure_mapping);
		} else {
			err = each.count ? 0 : measure_space(&each, space, 1, measure_bare);
			footprint_add_times(&pile.footprint, &each, (double)pile.count);
		}
		err = err ?:
			      references_add_space(&pile.holders, ctx, space->mm, "address space") ?:
			      pile_hold(&pile);
	}
	return err;
}
