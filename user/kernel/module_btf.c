// SPDX-License-Identifier: MIT
/* Keeps the BTF of the modules that were asked for, for as long as they stay loaded. */
#include "kernel/module_btf.h"

#include <bpf/btf.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"

#define MODULE_NAME_BYTES 64

struct module {
	char name[MODULE_NAME_BYTES];
	ino_t inode; /* sysfs gives a new one to a module that was loaded again */
	bool tried;
	int64_t bytes;
	struct btf *btf;
};

struct module_btfs {
	char *folder;
	struct module_btf_source source; /* instead */
	struct btf *vmlinux;
	ARRAY(struct module) list;
};

struct module_btfs *module_btfs_new(const char *vmlinux_path, struct btf *vmlinux)
{
	AUTO(module_btfs_free) struct module_btfs *modules = calloc(1, sizeof(*modules));

	if (!modules || !(modules->folder = strdup(dirname(strdupa(vmlinux_path)))))
		return NULL;
	modules->vmlinux = vmlinux;
	return MOVE(modules);
}

struct module_btfs *module_btfs_from(const struct module_btf_source *source, struct btf *vmlinux)
{
	struct module_btfs *modules = calloc(1, sizeof(*modules));

	if (modules)
		*modules = (struct module_btfs){ .source = *source, .vmlinux = vmlinux };
	return modules;
}

void module_btfs_free(struct module_btfs **modules)
{
	if (!*modules)
		return;
	ARRAY_FOR_EACH(module, &(*modules)->list)
		btf__free(module->btf);
	ARRAY_FREE(&(*modules)->list);
	free((*modules)->folder);
	memory_free(modules);
}

int64_t module_btfs_memory_bytes(const struct module_btfs *modules)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(module, &modules->list)
		bytes += module->btf ? module->bytes : 0;
	return bytes;
}

static struct module *module_named(struct module_btfs *modules, const char *name, size_t length)
{
	struct module *added;

	ARRAY_FOR_EACH(module, &modules->list)
		if (strncmp(module->name, name, length) == 0 && !module->name[length])
			return module;
	added = ARRAY_PUSH(&modules->list);
	if (added)
		memcpy(added->name, name, length);
	return added;
}

/* Before version 1.4, libbpf takes a module's BTF only from a file. */
static const struct btf *copy_once(const struct module_btfs *modules, struct module *module)
{
	AUTO(memory_free) void *raw = NULL;
	AUTO(fd_close) int fd = -1;
	char path[64];
	size_t bytes;

	if (module->tried)
		return module->btf;
	module->tried = true;
	raw = modules->source.copy(modules->source.context, module->name, &bytes);
	fd = raw ? memfd_create("btf", MFD_CLOEXEC) : -1;
	if (fd < 0 || write(fd, raw, bytes) != (ssize_t)bytes)
		return NULL;
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	module->btf = btf__parse_raw_split(path, modules->vmlinux);
	module->bytes = (int64_t)bytes;
	return module->btf;
}

const struct btf *module_btf(struct module_btfs *modules, const char *name, size_t length)
{
	struct module *module =
		length < MODULE_NAME_BYTES ? module_named(modules, name, length) : NULL;
	char path[PATH_MAX];
	struct stat status;
	bool loaded;

	if (!module)
		return NULL;
	if (modules->source.copy)
		return copy_once(modules, module);
	(void)snprintf(path, sizeof(path), "%s/%s", modules->folder, module->name);
	loaded = !stat(path, &status);
	if (loaded && module->btf && module->inode == status.st_ino)
		return module->btf;

	btf__free(module->btf);
	module->btf = loaded ? btf__parse_raw_split(path, modules->vmlinux) : NULL;
	if (module->btf) {
		module->inode = status.st_ino;
		module->bytes = status.st_size;
		log_debug("read the BTF of module %s", module->name);
	}
	return module->btf;
}
