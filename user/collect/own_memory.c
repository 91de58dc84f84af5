// SPDX-License-Identifier: MIT
/* Sizes up a snapshot, and sets the parts' own figures against the kernel's. */
#include "collect/own_memory.h"

#include "kernel/proc/footprint.h"

static int64_t snapshot_bytes(const struct snapshot *snapshot)
{
	size_t bytes = snapshot_memory_bytes(snapshot);

	ARRAY_FOR_EACH(process, &snapshot->processes)
		bytes += ARRAY_BYTES(&process->mappings);
	return (int64_t)bytes;
}

int64_t own_memory_total(const struct snapshot *snapshot)
{
	int64_t total = 0;

	ARRAY_FOR_EACH(component, &snapshot->self)
		total = value_add(total, component->bytes);
	return total;
}

static int64_t rest_of(int64_t whole, int64_t reported)
{
	return whole == UNKNOWN ? UNKNOWN : MAX(whole - reported, 0);
}

int own_memory_complete(struct snapshot *snapshot, const struct own_memory *reported)
{
	const struct footprint resident = footprint_resident("/proc/self");
	const int64_t own_bytes = snapshot_bytes(snapshot);
	const struct self_component components[] = {
		{ "snapshot", own_bytes },
		{ "program", resident.files },
		{ "heap", rest_of(resident.anonymous, reported->in_heap + own_bytes) },
		{ "bpf", rest_of(reported->bpf_bytes, reported->in_maps) },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(components) && !err; i++)
		err = snapshot_add_self(snapshot, components[i].name, components[i].bytes);
	return err;
}
