// SPDX-License-Identifier: MIT
/* Makes, fills and removes a stand-in for /. */
#include "kernel/fake_root.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

int fake_root_make(void **state)
{
	*state = strdup("/tmp/memacct-root-XXXXXX");
	return !*state || !mkdtemp(*state);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

int fake_root_remove(void **state)
{
	int err = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	memory_free(state);
	return err;
}

void fake_file(const char *root, const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/", root);
	va_list args;
	FILE *file;

	va_start(args, path_format);
	(void)vsnprintf(path + length, sizeof(path) - length, path_format, args);
	va_end(args);
	for (char *slash = path + length; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		assert_true(!mkdir(path, 0700) || errno == EEXIST);
	}
	file = fopen(path, "we");
	assert_non_null(file);
	assert_true(fputs(text, file) >= 0);
	assert_int_equal(fclose(file), 0);
}
