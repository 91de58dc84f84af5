/* SPDX-License-Identifier: MIT */
/*
 * What /proc, /sys and BPF's iterators say of a running kernel, read from a dump's own structures.
 * Each function logs its errors.
 */
#pragma once

#include "kernel/dump/dump.h"
#include "survey/allocator_facts.h"
#include "machine/machine.h"
#include "model/snapshot.h"

int dump_read_counters(struct dump *dump, struct counters *out);

/* Fills an empty geometry. Also gives the bytes that are set aside for a crash kernel. */
int dump_read_geometry(struct dump *dump, const struct counters *counters, struct geometry *out,
		       int64_t *crash_kernel);

int dump_list_tasks(struct dump *dump, struct tasks *out);
struct kernel_roots dump_roots(struct dump *dump, const struct tasks *tasks);
/* False if the kernel's lists of them have no symbols. */
bool dump_list_bpf(struct dump *dump, struct bpf_objects *out);

/* `memcg` is any mem_cgroup. */
int dump_list_cgroups(struct dump *dump, uint64_t memcg, const struct counters *counters,
		      struct snapshot *snapshot);
int dump_list_allocators(struct dump *dump, const struct counters *counters,
			 struct snapshot *snapshot);

/* The time, the host and the settings that limit memory. */
int dump_describe_host(struct dump *dump, const struct tasks *tasks, int64_t crash_kernel,
		       struct snapshot *snapshot);
/* The last OOM kills, and why the kernel panicked. The snapshot must have its time. */
int dump_read_log(struct dump *dump, struct snapshot *snapshot);

/* The parts that several of these share. None logs. */

/* The address of the struct page of PFN 0. */
uint64_t dump_vmemmap(struct dump *dump);

/* A result other than 0 ends the visit. The zones are those with pages, in the counters' order. */
typedef int (*zone_visitor)(struct dump *dump, uint64_t zone, void *context);
int dump_each_zone(struct dump *dump, zone_visitor visit, void *context);

typedef int (*huge_pool_visitor)(const struct huge_pool *pool, void *context);
/* Returns -ENODATA if they are not known. */
int dump_each_huge_pool(struct dump *dump, huge_pool_visitor visit, void *context);

typedef int (*zram_visitor)(uint32_t number, const struct zram_stat *stat, void *context);
int dump_each_zram(struct dump *dump, zram_visitor visit, void *context);

/* UNKNOWN if it is not known. Sets `in_zsmalloc` unless a pool is of another kind. */
int64_t dump_zswap_bytes(struct dump *dump, bool *in_zsmalloc);

/* Of a struct psi_group: the percentage of the last ten seconds, or UNKNOWN_PERCENT. */
double dump_pressure(struct dump *dump, uint64_t group, const char *state);

/* Since the machine booted, without the time that it slept; or UNKNOWN. */
int64_t dump_uptime_ns(struct dump *dump);
