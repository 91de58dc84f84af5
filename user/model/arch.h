/* SPDX-License-Identifier: MIT */
/*
 * Chooses the architecture. Each file gives the same names:
 *
 * ARCH_NAME            as messages spell it
 * TABLE_LEVELS_MAX
 * USER_ROOT_END        a process's root maps user space below this index
 * KERNEL_ROOT_FIRST    the kernel's root maps the kernel from this index on
 * ROOT_TABLE_OWNER     the field by which a root's descriptor names its mm_struct, if
 * ROOT_HAS_OWNER SPACE_SERIAL         a field that no later mm_struct at the same address repeats.
 * Unless SPACE_SERIAL_IS_FIXED, it starts as 0 and may change ENTRY_ACCESSED arch_kernel_start()
 * the lowest kernel address entry_decode()
 */
#pragma once

/* The unit tests' made-up machines are x86-64 on every host. */
#if defined(__x86_64__) || defined(MADE_UP_MACHINES)
#include "model/arch_x86.h"
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#include "model/arch_arm64.h"
#else
#error "memacct supports x86-64 and little-endian arm64 only"
#endif

/* page_pool's signature: 0x40 over the poison offset, around bits that hold a DMA index. */
#define POOL_MAGIC 0xdead000000000040ULL
#define POOL_MAGIC_MASK 0xffffff800000007cULL
