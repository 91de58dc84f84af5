// SPDX-License-Identifier: MIT
/* Prints those of its arguments that are neither a field nor a constant in this kernel's BTF. */
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/types.h"

/* As in the census, any one of the alternatives in "a.b|c.d" will do. */
static bool is_known(const struct types *types, const char *paths)
{
	char *rest = strdupa(paths);
	struct kmem_field field;
	int64_t constant;

	for (const char *path; (path = strsep(&rest, "|"));)
		if (types_field(types, path, &field) || types_constant(types, path, &constant))
			return true;
	return false;
}

int main(int argc, char **argv)
{
	AUTO(types_free) struct types *types = NULL;

	if (types_load(&types))
		return 1;
	for (int i = 1; i < argc; i++)
		if (!is_known(types, argv[i]))
			puts(argv[i]);
	return 0;
}
