// SPDX-License-Identifier: MIT
/* Goes by a mapping's type and file. */
#include "analysis/why_mapping.h"

#include <string.h>

static bool is_type(const struct mapping *mapping, const char *type)
{
	return mapping->type && strcmp(mapping->type, type) == 0;
}

static bool is_hugetlb(const struct mapping *mapping)
{
	return mapping->file && (strstr(mapping->file, "/anon_hugepage") == mapping->file ||
				 strstr(mapping->file, "/dev/hugepages/") == mapping->file);
}

enum line mapping_likely_line(const struct mapping *mapping)
{
	if (is_hugetlb(mapping))
		return LINE_PROCESS_HUGETLB;
	if (is_type(mapping, "shmem"))
		return LINE_PROCESS_SHMEM;
	if (is_type(mapping, "io") || (mapping->file && !is_type(mapping, "data")))
		return LINE_PROCESS_FILE;
	return LINE_PROCESS_ANON;
}

const char *mapping_object(const struct mapping *mapping)
{
	if (mapping->name || mapping->file)
		return mapping->name ?: mapping->file;
	return is_type(mapping, "data") || !mapping->type ? "anonymous memory" : mapping->type;
}

bool mapping_spans_lines(const struct mapping *mapping)
{
	return mapping->file && !is_type(mapping, "shmem") && !is_hugetlb(mapping);
}
