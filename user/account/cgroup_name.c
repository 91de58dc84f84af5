// SPDX-License-Identifier: MIT
/* Builds cgroup paths from kernfs nodes, which outlive a removed directory. */
#include "account/cgroup_name.h"

#include "account/decode/path.h"
#include "base/hash.h"

#define DEPTH_MAX 256
#define COMPONENT_BYTES 256

struct cgroup_name {
	UT_hash_handle hh;
	uint64_t cgroup;
	const char *path;
};

static uint64_t memcg_of_set(struct reader *reader, uint64_t css_set)
{
	int64_t id = constant_or(reader, "cgroup_subsys_id.memory_cgrp_id", -1);

	/* The css is the first member of a mem_cgroup. */
	return id < 0 ? 0 : read_slot(reader, field_address(reader, css_set, "css_set.subsys"), id);
}

uint64_t memcg_of_charge(struct reader *reader, uint64_t memcg_data)
{
	uint64_t charged = memcg_data & ~MEMCG_DATA_FLAGS;

	if (!charged || (memcg_data & MEMCG_DATA_OBJECTS))
		return 0;
	if (has_field(reader, "page.mem_cgroup"))
		return charged;
	/* Where obj_cgroup has is_root (7.1), user pages too are charged through one. */
	if ((memcg_data & MEMCG_DATA_KMEM) || has_field(reader, "obj_cgroup.is_root"))
		return read_field(reader, charged, "obj_cgroup.memcg");
	return charged;
}

/* On v2 a task's own cgroup can lie below the one that has the memory controller. */
static uint64_t cgroup_of_set(struct reader *reader, uint64_t css_set)
{
	uint64_t unified = read_field(reader, css_set, "css_set.dfl_cgrp");
	uint64_t memory =
		read_field(reader, memcg_of_set(reader, css_set), "cgroup_subsys_state.cgroup");

	return memory && read_field(reader, memory, "cgroup.root") !=
				       read_field(reader, unified, "cgroup.root") ?
		       memory :
		       unified;
}

static uint64_t parent_of(struct reader *reader, uint64_t cgroup)
{
	return read_field(reader, read_field(reader, cgroup, "cgroup.self.parent"),
			  "cgroup_subsys_state.cgroup");
}

static const char *build_path(struct census *census, uint64_t cgroup, struct path *path)
{
	struct reader *reader = &census->reader;
	uint64_t root = cgroup_of_set(reader, census->machine->roots.cgroup_root);

	path_clear(path);
	for (int depth = 0; depth < DEPTH_MAX; depth++) {
		uint64_t parent = parent_of(reader, cgroup);
		uint64_t name = read_field(reader, read_field(reader, cgroup, "cgroup.kn"),
					   "kernfs_node.name");
		char component[COMPONENT_BYTES + 1] = "/";

		if (cgroup == root || (!root && !parent))
			return *path->start ? path->start : "/";
		if (!parent) {
			path_prepend(path, "/.."); /* outside our cgroup namespace */
			return path->start;
		}
		if (!*read_string(reader, name, component + 1, COMPONENT_BYTES))
			return NULL;
		if (!path_prepend(path, component))
			return path->start;
		cgroup = parent;
	}
	return NULL;
}

static const char *name_of_cgroup(struct census *census, uint64_t cgroup)
{
	struct cgroup_name *known;
	const char *text;
	struct path path;

	if (!cgroup)
		return NULL;
	HASH_FIND(hh, census->cgroup_names, &cgroup, sizeof(cgroup), known);
	if (known)
		return known->path;

	text = names_add(&census->snapshot->names, build_path(census, cgroup, &path));
	known = malloc(sizeof(*known));
	if (known) {
		known->cgroup = cgroup;
		known->path = text;
		HASH_ADD(hh, census->cgroup_names, cgroup, sizeof(cgroup), known);
		if (!HASH_ADDED(known))
			free(known);
	}
	return text;
}

const char *cgroup_name_of_task(struct census *census, const struct task *task)
{
	if (!task->css_set)
		return NULL;
	return name_of_cgroup(census, cgroup_of_set(&census->reader, task->css_set));
}

const char *cgroup_name_of_memcg(struct census *census, uint64_t memcg)
{
	return name_of_cgroup(census,
			      read_field(&census->reader, memcg, "cgroup_subsys_state.cgroup"));
}

int64_t memcg_id(struct reader *reader, uint64_t memcg)
{
	uint64_t cgroup = read_field(reader, memcg, "cgroup_subsys_state.cgroup");
	uint64_t id = read_field(reader, read_field(reader, cgroup, "cgroup.kn"), "kernfs_node.id");

	return id ? (int64_t)id : UNKNOWN;
}

bool memcg_is_dead(struct reader *reader, uint64_t memcg)
{
	return memcg && !(read_field(reader, memcg, "cgroup_subsys_state.flags") & CSS_ONLINE);
}

void holding_charge(struct census *census, struct holding *holding, uint64_t memcg)
{
	if (!memcg)
		return;
	holding->cgroup = cgroup_name_of_memcg(census, memcg);
	holding->cgroup_id = memcg_id(&census->reader, memcg);
}

void cgroup_names_free(struct census *census)
{
	HASH_FREE_ALL(census->cgroup_names);
}
