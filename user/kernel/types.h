/* SPDX-License-Identifier: MIT */
/* A kernel's types, from BTF, looked up by name. */
#pragma once

#include "kernel/module_btf.h"
#include "machine/kmem.h"

struct btf;
struct types;

/* Logs the cause and returns ERR_UNSUPPORTED if the kernel offers no BTF. */
int types_load(struct types **out);
int types_load_from(const char *path, struct types **out);
/* Returns -EBADMSG or -ENOMEM, and does not log. */
int types_load_raw(const void *raw, size_t bytes, const struct module_btf_source *modules,
		   struct types **out);
void types_free(struct types **types);

const struct btf *types_btf(const struct types *types);
int64_t types_memory_bytes(const struct types *types);

/* As struct kmem describes them. */
bool types_field(const struct types *types, const char *path, struct kmem_field *out);
bool types_constant(const struct types *types, const char *path, int64_t *out);

/* Before Linux 5.17. The census then does with simpler programs, and nothing is traced. */
bool types_lack_bpf_loop(const struct types *types);

/* The id of a function whose name starts with "bpf_", or 0. */
int types_function(const struct types *types, const char *name);
/* The id of some struct that starts with an array of integers of at least that size, or 0. */
uint32_t types_plain_struct(const struct types *types, uint32_t bytes);
