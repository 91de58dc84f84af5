// SPDX-License-Identifier: MIT
/* Goes from the pages to symbols and types, and offers them as a struct kmem. */
#include "kernel/dump/dump.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/progress.h"
#include "kernel/dump/module_symbols.h"

#define CPUS_MAX 8192
#define PFN_END (UINT64_C(1) << 40)

static void read_memory(void *context, struct kmem_read *reads, size_t count)
{
	struct dump *dump = context;

	for (struct kmem_read *read = reads; read < reads + count; read++)
		read->failed =
			!dump_memory_read(&dump->memory, read->address, read->to, read->bytes);
}

static bool find_field(void *context, const char *path, struct kmem_field *out)
{
	return types_field(((struct dump *)context)->types, path, out);
}

static bool find_constant(void *context, const char *path, int64_t *out)
{
	return types_constant(((struct dump *)context)->types, path, out);
}

static bool find_symbol(void *context, uint64_t address, char *name, size_t name_bytes)
{
	struct dump *dump = context;
	const struct module_range *range = modules_find(&dump->modules, address);

	if (range)
		return module_symbol_name(&dump->reader, range, address, name, name_bytes);
	return kallsyms_name(dump->kallsyms, address, name, name_bytes);
}

uint64_t dump_symbol(struct dump *dump, const char *name)
{
	const char *colon = strchr(name, ':'), *plain = colon ? colon + 1 : name;
	const uint64_t address = kallsyms_address(dump->kallsyms, plain) ?:
					 exports_address(&dump->exports, &dump->memory, plain);
	char found[MODULE_NAME_BYTES];

	if (address || !colon)
		return address;
	ARRAY_FOR_EACH(range, &dump->modules.ranges)
		if (strncmp(module_name(&dump->reader, range->module, found), name, colon - name) ==
			    0 &&
		    !found[colon - name])
			return module_symbol_address(&dump->reader, range->module, plain);
	return 0;
}

static uint64_t find_address(void *context, const char *name)
{
	return dump_symbol(context, name);
}

static int64_t read_figure(struct dump *dump, uint64_t address, size_t bytes)
{
	int64_t value = 0;

	if (!address || !read_bytes(&dump->reader, address, &value, MIN(bytes, sizeof(value))))
		return UNKNOWN;
	return value_is_figure(value) ? value : UNKNOWN;
}

int64_t dump_long(struct dump *dump, const char *name)
{
	return read_figure(dump, dump_symbol(dump, name), sizeof(int64_t));
}

int64_t dump_int(struct dump *dump, const char *name)
{
	return read_figure(dump, dump_symbol(dump, name), sizeof(int32_t));
}

int64_t dump_figure(struct dump *dump, uint64_t object, const char *path)
{
	struct reader *reader = &dump->reader;

	if (!has_field(reader, path))
		return UNKNOWN;
	return read_figure(dump, field_address(reader, object, path), field_bytes(reader, path));
}

int64_t dump_sum_cpus(struct dump *dump, uint64_t address, size_t bytes)
{
	const unsigned int unused_bits = 64 - 8 * bytes;
	uint64_t sum = 0;

	ARRAY_FOR_EACH(offset, &dump->cpu_offsets) {
		uint64_t value = 0;

		if (address)
			read_bytes(&dump->reader, address + *offset, &value, bytes);
		sum += (int64_t)(value << unused_bits) >> unused_bits;
	}
	return (int64_t)sum;
}

/* The kernel keeps a copy of each module's BTF, as the module's own is gone after loading. */
static void *copy_module_btf(void *context, const char *name, size_t *bytes)
{
	AUTO(addresses_free) struct addresses entries = { 0 };
	struct dump *dump = context;
	struct reader *reader = &dump->reader;
	const uint64_t head = dump_symbol(dump, "btf_modules");

	if (head)
		collect_list(reader, head, "btf_module.list", &entries);
	ARRAY_FOR_EACH(entry, &entries.list) {
		const uint64_t btf = read_field(reader, *entry, "btf_module.btf");
		const uint64_t data = read_field(reader, btf, "btf.data");
		char found[MODULE_NAME_BYTES];
		void *copy;

		module_name(reader, read_field(reader, *entry, "btf_module.module"), found);
		if (strcmp(found, name) != 0)
			continue;
		*bytes = constants_btf_bytes(&dump->memory, data);
		copy = *bytes ? malloc(*bytes) : NULL;
		if (copy)
			dump_memory_read(&dump->memory, data, copy, *bytes);
		return copy;
	}
	return NULL;
}

static int load_types(struct dump *dump)
{
	struct dump_memory *memory = &dump->memory;
	const uint64_t constants = dump_pages_number(memory->pages, "SYMBOL(kallsyms_names)");
	const bool has_variables = kallsyms_address(dump->kallsyms, "init_task");
	const uint64_t btf = has_variables ? kallsyms_address(dump->kallsyms, "__start_BTF") :
					     constants_find_btf(memory, constants);
	const size_t bytes = constants_btf_bytes(memory, btf);
	AUTO(memory_free) void *raw = malloc(bytes + 1);
	int err = raw ? 0 : -ENOMEM;

	if (!btf && !dump_pages_damage(memory->pages))
		return log_error(
			ERR_UNSUPPORTED,
			"%s is of a kernel without BTF, so the layout of its structures is unknown; that needs CONFIG_DEBUG_INFO_BTF=y",
			dump->path);
	if (!err && (!bytes || !dump_memory_read(memory, btf, raw, bytes)))
		err = -EBADMSG;
	if (!err)
		err = types_load_raw(raw, bytes,
				     &(struct module_btf_source){ dump, copy_module_btf },
				     &dump->types);
	if (!err && !has_variables)
		err = exports_find(memory, constants, btf, &dump->exports);
	if (err == -ENOMEM)
		return log_errno(err, "cannot read %s", dump->path);
	return err ? dump_memory_refuse(memory, dump->path, "the kernel's BTF") : 0;
}

static int list_cpus(struct dump *dump)
{
	const uint64_t possible = dump_symbol(dump, "__cpu_possible_mask");
	const uint64_t offsets = dump_symbol(dump, "__per_cpu_offset");
	/* A kernel for one processor has no such variable. */
	const int64_t ids = offsets ? dump_int(dump, "nr_cpu_ids") : 1;

	for (int64_t cpu = 0; cpu < MIN(ids, CPUS_MAX); cpu++) {
		uint64_t *offset;

		if (!(read_slot(&dump->reader, possible, cpu / 64) >> cpu % 64 & 1))
			continue;
		offset = ARRAY_PUSH(&dump->cpu_offsets);
		if (!offset)
			return -ENOMEM;
		*offset = read_slot(&dump->reader, offsets, cpu);
	}
	return 0;
}

static int start_reading(struct dump *dump)
{
	struct geometry *geometry = &dump->memory.geometry;
	struct ram_range *anywhere = ARRAY_PUSH(&geometry->ram);

	dump->kmem = (struct kmem){
		.context = dump,
		.read = read_memory,
		.field = find_field,
		.constant = find_constant,
		.symbol = find_symbol,
		.address = find_address,
	};
	if (!anywhere || reader_init(&dump->reader, &dump->kmem, geometry))
		return -ENOMEM;
	anywhere->end = PFN_END;
	return list_cpus(dump) ?:
		       modules_read(&dump->reader, dump_symbol(dump, "modules"), &dump->modules);
}

int dump_open(const char *path, struct dump **out)
{
	AUTO(dump_close) struct dump *dump = calloc(1, sizeof(*dump));
	int err;

	if (!dump)
		return log_errno(-ENOMEM, "cannot read %s", path);
	dump->path = path;
	err = dump_memory_open(&dump->memory, path);
	if (!err)
		err = kallsyms_load(&dump->memory, path, &dump->kallsyms) ?: load_types(dump);
	if (err)
		return err;
	if (start_reading(dump))
		return log_errno(-ENOMEM, "cannot read %s", path);
	*out = MOVE(dump);
	return 0;
}

void dump_close(struct dump **variable)
{
	struct dump *dump = *variable;

	if (!dump)
		return;
	progress_clear();
	ARRAY_FREE(&dump->cpu_offsets);
	reader_destroy(&dump->reader);
	types_free(&dump->types);
	modules_free(&dump->modules);
	ARRAY_FREE(&dump->exports.list);
	kallsyms_free(&dump->kallsyms);
	geometry_free(&dump->memory.geometry);
	dump_pages_close(&dump->memory.pages);
	memory_free(variable);
}

int64_t dump_memory_bytes(const struct dump *dump)
{
	return dump_pages_memory_bytes(dump->memory.pages) + kallsyms_memory_bytes(dump->kallsyms) +
	       reader_memory_bytes() + (int64_t)(sizeof(*dump) + ARRAY_BYTES(&dump->exports.list));
}
