/* SPDX-License-Identifier: MIT */
/* Paths of cgroups, from the root that the machine names. NULL where there is none. */
#pragma once

#include "account/state.h"

/* The mem_cgroup behind a page's memcg_data, or behind a slab object's obj_cgroup. */
uint64_t memcg_of_charge(struct reader *reader, uint64_t memcg_data);

const char *cgroup_name_of_task(struct census *census, const struct task *task);
const char *cgroup_name_of_memcg(struct census *census, uint64_t memcg);

/* The inode of the cgroup's directory, or UNKNOWN. */
int64_t memcg_id(struct reader *reader, uint64_t memcg);
bool memcg_is_dead(struct reader *reader, uint64_t memcg);

/* Sets the cgroup of a holding, unless `memcg` is 0. */
void holding_charge(struct census *census, struct holding *holding, uint64_t memcg);

void cgroup_names_free(struct census *census);
