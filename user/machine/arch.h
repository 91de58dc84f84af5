/* SPDX-License-Identifier: MIT */
/*
 * Chooses the architecture. Each file gives the same names:
 *
 * - ARCH_NAME, as messages spell it, and ARCH_LOCATOR, its part of the calibration.
 * - USER_ROOT_END: a process's root table maps user space below this index.
 * - KERNEL_ROOT_FIRST: the kernel's root table maps the kernel from this index on.
 * - ROOT_TABLE_OWNER: the field of a root's struct page that names its mm_struct, if
 * ROOT_HAS_OWNER.
 * - SPACE_SERIAL: a field that no later mm_struct at the same address repeats. Unless
 *   SPACE_SERIAL_IS_FIXED, it starts as 0 and may change.
 * - ARCH_HAS_FAULT_TRACEPOINT and ARCH_HAS_VECTOR_TRACEPOINTS, for the table of hooks.
 * - ARCH_INTERRUPT_ENTRIES: how the names of the functions start at which an interrupt enters.
 * - ENTRY_ACCESSED, which is right for a last-level table after entries_spread_accessed().
 * - entry_is_dirty(), for an entry that maps a page.
 * - THREAD_POINTER: the field of task_struct with the user address of a thread's local storage.
 * - arch_memmap_limit(): where the addresses end that are set aside for struct pages.
 * - arch_entry_format(), for kernels from Linux 6.10 or before it.
 * - TABLE_LEVELS_MAX, entry_decode(), and arch_kernel_start(), its lowest address.
 */
#pragma once

/* The unit tests choose the architecture of their made-up machines, whatever the host's. */
#if defined(MADE_UP_ARM64)
#include "machine/arch_arm64.h"
#elif (defined(__x86_64__) && defined(__LP64__)) || defined(MADE_UP_MACHINES)
#include "machine/arch_x86.h"
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#include "machine/arch_arm64.h"
#elif defined(__LP64__)
/* Only so that the census compiles: it refuses to start, and /proc is the one source. */
#include "machine/arch_x86.h"
#define ARCH_LACKS_CENSUS true
#else
#error "memacct supports 64-bit architectures only"
#endif

#ifndef ARCH_LACKS_CENSUS
#define ARCH_LACKS_CENSUS false
#endif
