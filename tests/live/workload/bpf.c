// SPDX-License-Identifier: MIT
/* BPF maps of several types. Each is called "ballast", and its id is noted. */
#include "workload.h"

#include <errno.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAP_TYPE_ARENA 33 /* newer than some headers */
#define VALUE_BYTES_MAX 4096

static int call_bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static int create_map(size_t type, size_t key_bytes, size_t value_bytes, size_t entries,
		      size_t flags)
{
	struct bpf_map_info info = { 0 };
	union bpf_attr attributes;
	int map;

	memset(&attributes, 0, sizeof(attributes));
	attributes.map_type = type;
	attributes.key_size = key_bytes;
	attributes.value_size = value_bytes;
	attributes.max_entries = entries;
	attributes.map_flags = flags;
	memcpy(attributes.map_name, "ballast", sizeof("ballast"));
	/* Before Linux 5.11 maps count against this. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	map = call_bpf(BPF_MAP_CREATE, &attributes);
	if (map < 0 && type == MAP_TYPE_ARENA &&
	    (errno == EINVAL || errno == EOPNOTSUPP || errno == EPERM))
		workload_unsupported("BPF arenas, or refuses them");
	workload_check(map >= 0, "BPF_MAP_CREATE");

	memset(&attributes, 0, sizeof(attributes));
	attributes.info.bpf_fd = map;
	attributes.info.info_len = sizeof(info);
	attributes.info.info = (uintptr_t)&info;
	workload_check(call_bpf(BPF_OBJ_GET_INFO_BY_FD, &attributes) == 0,
		       "BPF_OBJ_GET_INFO_BY_FD");
	workload_note("id", info.id);
	return map;
}

static int create_array(size_t bytes)
{
	return create_map(BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), PAGE_BYTES, bytes / PAGE_BYTES, 0);
}

/* TYPE KEY_BYTES VALUE_BYTES ENTRIES FLAGS. A map without preallocation is filled. */
WORKLOAD(bpfmap)
{
	static char value[VALUE_BYTES_MAX];
	size_t entries = workload_number(argv[3]), flags = workload_number(argv[4]);
	int map = create_map(workload_number(argv[0]), workload_number(argv[1]),
			     workload_number(argv[2]), entries, flags);
	/* As a key of a trie: a prefix length and an address. */
	uint32_t key[2] = { 32 };
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.map_fd = map;
	attributes.key = (uintptr_t)key;
	attributes.value = (uintptr_t)value;
	for (; (flags & BPF_F_NO_PREALLOC) && key[1] < entries; key[1]++)
		workload_check(call_bpf(BPF_MAP_UPDATE_ELEM, &attributes) == 0,
			       "BPF_MAP_UPDATE_ELEM");
}

WORKLOAD(bpf_arena)
{
	size_t bytes = workload_number(argv[0]);
	int map = create_map(MAP_TYPE_ARENA, 0, 0, bytes / PAGE_BYTES, BPF_F_MMAPABLE);
	char *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	workload_check(region != MAP_FAILED, "mmap");
	workload_touch(region, bytes);
	workload_check(munmap(region, bytes) == 0, "munmap");
}

/* BYTES PATH */
WORKLOAD(bpf_pinned)
{
	int map = create_array(workload_number(argv[0]));
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.bpf_fd = map;
	attributes.pathname = (uintptr_t)argv[1];
	workload_check(call_bpf(BPF_OBJ_PIN, &attributes) == 0, "BPF_OBJ_PIN");
	close(map);
}

/* An array that only a program, "keeper", refers to. The program is never attached. */
WORKLOAD(bpf_program)
{
	int map = create_array(workload_number(argv[0]));
	const struct bpf_insn code[] = {
		{ .code = BPF_LD | BPF_DW,
		  .dst_reg = BPF_REG_1,
		  .src_reg = BPF_PSEUDO_MAP_FD,
		  .imm = map },
		{ 0 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attributes.insn_cnt = sizeof(code) / sizeof(*code);
	attributes.insns = (uintptr_t)code;
	attributes.license = (uintptr_t) "MIT";
	memcpy(attributes.prog_name, "keeper", sizeof("keeper"));
	workload_check(call_bpf(BPF_PROG_LOAD, &attributes) >= 0, "BPF_PROG_LOAD");
	close(map);
}
