/* SPDX-License-Identifier: MIT */
/* The BTF of loaded modules. Each is read when it is first asked for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct btf;
struct module_btfs;

/* For modules that are not this machine's. */
struct module_btf_source {
	void *context;
	/* The raw BTF, to be freed; NULL if there is none. */
	void *(*copy)(void *context, const char *module, size_t *bytes);
};

/* Modules' files lie beside `vmlinux_path`, and continue `vmlinux`. NULL if out of memory. */
struct module_btfs *module_btfs_new(const char *vmlinux_path, struct btf *vmlinux);
struct module_btfs *module_btfs_from(const struct module_btf_source *source, struct btf *vmlinux);
void module_btfs_free(struct module_btfs **modules);
int64_t module_btfs_memory_bytes(const struct module_btfs *modules);

/* NULL if no such module is loaded, or it has no BTF. Valid until the next call. */
const struct btf *module_btf(struct module_btfs *modules, const char *name, size_t length);
