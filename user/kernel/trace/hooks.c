// SPDX-License-Identifier: MIT
/* The one table of the tracepoints that memacct attaches to, and which of them a kernel has. */
#include "kernel/trace/hooks.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "kernel/trace/fault_events.h"
#include "machine/arch.h"
#include "machine/leak_scope.h"
#include "machine/tracing.h"

#define INTERRUPT(kinds, prefix, level, what)                                                      \
	{ prefix "_exit", "on_" level "_leave", kinds, false, 0, BYSTANDER(what) },                \
	{                                                                                          \
		prefix "_entry", "on_" level "_enter", kinds, false, 0, BYSTANDER(what)            \
	}
#define COMMON_INTERRUPTS(kinds)                                                                   \
	INTERRUPT(kinds, "softirq", "softirq", "software interrupts"),                             \
		INTERRUPT(kinds, "irq_handler", "hardirq", "device interrupts")
#if ARCH_HAS_VECTOR_TRACEPOINTS
#define INTERRUPTS(kinds)                                                                          \
	COMMON_INTERRUPTS(kinds), INTERRUPT(kinds, "local_timer", "hardirq", "timer interrupts"),  \
		INTERRUPT(kinds, "irq_work", "hardirq", "deferred interrupt work"),                \
		INTERRUPT(kinds, "call_function", "hardirq", "calls to several CPUs"),             \
		INTERRUPT(kinds, "call_function_single", "hardirq", "calls from another CPU")
#else
#define INTERRUPTS COMMON_INTERRUPTS
#endif
#define BYSTANDER(what) "allocations in " what " are charged to the interrupted process"

#define PAGE_MOVES(kinds)                                                                          \
	{ "remove_migration_pte", "on_page_migrated", kinds, false, 2, LOSES("a migrated page") }, \
		{ "remove_migration_pmd",	"on_page_migrated", kinds, false, 2,               \
		  LOSES("a migrated huge page") },                                                 \
		{ "mm_compaction_isolate_migratepages",	     "on_pages_isolated", kinds, false, 4, \
		  LOSES("a compacted page that nobody maps") },                                    \
		{ "mm_collapse_huge_page",  "on_collapse_end", kinds, false, 2,                    \
		  LOSES("a collapsed page") },                                                     \
		{ "mm_collapse_huge_page_isolate",	     "on_collapse_begin", kinds, false, 1, \
		  "a collapsed page loses its stack and age" },                                    \
	{                                                                                          \
		"mm_khugepaged_scan_file", "on_file_scanned", kinds, false, 1,                     \
			LOSES("collapsed shared memory")                                           \
	}
#define LOSES(what) what " loses its owner"

static const struct hook trace[] = {
	{ "sched_process_free", "on_task_free", TRACE_ALL, true, 1, "nothing can be traced" },
	{ "cgroup_rmdir", "on_cgroup_rmdir", TRACE_ALL, false, 1,
	  "removed cgroups keep their places in the table of owners" },
	{ "sched_process_exec", "on_exec", TRACE_ALL, false, 0,
	  "an owner keeps the name and mappings that it had before exec" },

	{ "cgroup_rmdir", "on_cgroup_removed", TRACE_EVENTS, false, 1,
	  "a removed cgroup has no last figures" },
	{ "cgroup_mkdir", "on_cgroup_created", TRACE_EVENTS, false, 1,
	  "cgroups that live less than a tick are missed" },
	{ "mark_victim", "on_oom_victim", TRACE_EVENTS, false, 1,
	  "the victims of OOM kills are unknown" },

	INTERRUPTS(TRACE_ALLOCATORS),

#if ARCH_HAS_FAULT_TRACEPOINT
	{ "page_fault_user", "on_fault", TRACE_FAULTS, true, 0, "faults are not counted" },
#else
	{ FAULT_EVENT, "on_fault_event", TRACE_FAULTS, true, 0, "faults are not counted" },
#endif
	{ "rss_stat", "on_rss_change", TRACE_FAULTS, false, 1,
	  "the peaks of processes are unknown" },

	{ "mmap_lock_released", "on_mmap_unlock", TRACE_MMAP, true, 1, "mappings are not traced" },
	{ "mmap_lock_acquire_returned", "on_mmap_lock", TRACE_MMAP, true, 3,
	  "mappings are not traced" },

	{ "mm_page_free", "on_page_free", TRACE_ALLOCATORS, true, 2,
	  "pages and slab are not traced" },
	PAGE_MOVES(TRACE_PAGES),
	{ "mm_page_alloc", "on_page_alloc", TRACE_PAGES, true, 2, "pages are not traced" },

	{ "kfree", "on_kfree", TRACE_SLAB, true, 2, "slab is not traced" },
	{ "kmem_cache_free", "on_cache_free", TRACE_SLAB, true, 2, "slab is not traced" },
	{ "kmalloc", "on_kmalloc", TRACE_SLAB, true, 6, "slab is not traced" },
	{ "kmem_cache_alloc", "on_cache_alloc", TRACE_SLAB, true, 5, "slab is not traced" },
};

const struct hook_table trace_hooks = { trace, ARRAY_SIZE(trace) };

/* vmalloc is followed through the slab objects that describe its areas. */
#define OBJECTS (LEAK_SLAB | LEAK_VMALLOC)
#define NO_OBJECTS "slab and vmalloc cannot be followed"

static const struct hook leaks[] = {
	{ "sched_process_exec", "on_exec", LEAK_ALL, false, 0,
	  "an owner keeps the name that it had before exec" },
	INTERRUPTS(LEAK_ALL),

	{ "mm_page_free", "on_page_free", LEAK_PAGES | OBJECTS, true, 2,
	  "only percpu memory can be followed" },
	{ "kfree", "on_kfree", OBJECTS, true, 2, NO_OBJECTS },
	{ "kmem_cache_free", "on_cache_free", OBJECTS, true, 2, NO_OBJECTS },
	{ "percpu_free_percpu", "on_percpu_free", LEAK_PERCPU, false, 2,
	  "percpu memory is not followed" },

	PAGE_MOVES(LEAK_HOOKS_OF_ALL_PAGES),
	{ "mm_page_alloc", "on_page_alloc", LEAK_PAGES | LEAK_VMALLOC, true, 3,
	  "pages cannot be followed" },
	{ "kmalloc", "on_kmalloc", OBJECTS, true, 6, NO_OBJECTS },
	{ "kmem_cache_alloc", "on_cache_alloc", LEAK_SLAB, true, 5, NO_OBJECTS },
	{ "percpu_alloc_percpu", "on_percpu_alloc", LEAK_PERCPU, false, 10,
	  "percpu memory is not followed" },
};

const struct hook_table leak_hooks = { leaks, ARRAY_SIZE(leaks) };

#define USER_HOOK(tracepoint, program, arguments)                                                  \
	{                                                                                          \
		tracepoint, "memacct_user_" program, USER_STACKS, true, arguments,                 \
			"user stacks cannot be followed"                                           \
	}

static const struct hook user_stacks[] = {
	USER_HOOK("mm_page_free", "free", 2),
	USER_HOOK("mm_filemap_add_to_page_cache", "cached", 1),
	USER_HOOK("sched_process_exit", "exit", 0),
	USER_HOOK("mmap_lock_start_locking", "teardown", 1),
	USER_HOOK("sched_process_fork", "fork", 2),
	PAGE_MOVES(USER_STACKS),
	USER_HOOK("mm_page_alloc", "alloc", 3),
};

const struct hook_table user_stack_hooks = { user_stacks, ARRAY_SIZE(user_stacks) };

int hook_arguments(const struct btf *vmlinux, const char *tracepoint)
{
	const struct btf_type *type;
	char name[96];
	int id;

	(void)snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);
	id = btf__find_by_name_kind(vmlinux, name, BTF_KIND_TYPEDEF);
	if (id < 0)
		return -ENOENT;

	/* It names a pointer to a function, whose first parameter is not the tracepoint's. */
	type = btf__type_by_id(vmlinux, btf__type_by_id(vmlinux, id)->type);
	if (!type || !btf_is_ptr(type))
		return -ENOENT;
	type = btf__type_by_id(vmlinux, type->type);
	return type && btf_is_func_proto(type) ? btf_vlen(type) - 1 : -ENOENT;
}

bool hook_available(const struct btf *vmlinux, const struct hook *hook)
{
	if (!strcmp(hook->tracepoint, FAULT_EVENT))
		return btf__find_by_name_kind(vmlinux, "bpf_perf_event_data_kern",
					      BTF_KIND_STRUCT) > 0;
	return hook_arguments(vmlinux, hook->tracepoint) >= hook->arguments;
}
