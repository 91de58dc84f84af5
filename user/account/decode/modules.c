// SPDX-License-Identifier: MIT
/* From Linux 6.4 a module has a range for each kind of section; before, one for all. */
#include "account/decode/modules.h"

#include <errno.h>

#include "base/cleanup.h"

#define RANGES_MAX 16 /* of one module */

static int add_range(struct modules *modules, uint64_t module, uint64_t start, uint64_t bytes)
{
	struct module_range *range;

	if (!start || start + bytes <= start)
		return 0;
	range = ARRAY_PUSH(&modules->ranges);
	if (range)
		*range = (struct module_range){ start, start + bytes, module };
	return range ? 0 : -ENOMEM;
}

static int add_module(struct reader *reader, uint64_t module, struct modules *out)
{
	uint64_t stride;
	int err = 0;

	if (!has_field(reader, "module.mem"))
		return add_range(out, module, read_field(reader, module, "module.core_layout.base"),
				 read_field(reader, module, "module.core_layout.size"));
	stride = MAX(field_bytes(reader, "module_memory"), 1);
	for (uint64_t i = 0;
	     i < MIN(field_bytes(reader, "module.mem") / stride, RANGES_MAX) && !err; i++) {
		const uint64_t memory = field_address(reader, module, "module.mem") + i * stride;

		err = add_range(out, module, read_field(reader, memory, "module_memory.base"),
				read_field(reader, memory, "module_memory.size"));
	}
	return err;
}

int modules_read_each(struct reader *reader, const struct addresses *list, struct modules *out)
{
	int err = 0;

	ARRAY_FOR_EACH(module, &list->list)
		err = err ?: add_module(reader, *module, out);
	ARRAY_SORT_BY_FIRST_WORD(&out->ranges);
	return err;
}

int modules_read(struct reader *reader, uint64_t head, struct modules *out)
{
	AUTO(addresses_free) struct addresses modules = { 0 };
	const int err = head ? collect_list(reader, head, "module.list", &modules) : 0;

	return err ?: modules_read_each(reader, &modules, out);
}

static int compare_range(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct module_range *range = item;

	return address < range->start ? -1 : address >= range->end;
}

const struct module_range *modules_find(const struct modules *modules, uint64_t address)
{
	if (!modules->ranges.count)
		return NULL;
	return bsearch(&address, modules->ranges.items, modules->ranges.count,
		       sizeof(struct module_range), compare_range);
}

char *module_name(struct reader *reader, uint64_t module, char name[MODULE_NAME_BYTES])
{
	return read_string(reader, field_address(reader, module, "module.name"), name,
			   MODULE_NAME_BYTES);
}
