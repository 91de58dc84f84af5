/* SPDX-License-Identifier: MIT */
/* The running kernel's types, from BTF, looked up by name. */
#pragma once

#include "model/kmem.h"

struct btf;
struct types;

/* Logs the cause and returns ERR_UNSUPPORTED if the kernel offers no BTF. */
int types_load(struct types **out);
int types_load_from(const char *path, struct types **out);
void types_free(struct types **types);

const struct btf *types_btf(const struct types *types);
int64_t types_memory_bytes(const struct types *types);

/* As struct kmem describes them. */
bool types_field(const struct types *types, const char *path, struct kmem_field *out);
bool types_constant(const struct types *types, const char *path, int64_t *out);
