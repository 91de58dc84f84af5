// SPDX-License-Identifier: MIT
/* The columns are those of Documentation/admin-guide/blockdev/zram.rst. */
#include "kernel/proc/zram.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/proc/textfile.h"

enum {
	ORIG_DATA_SIZE,
	COMPR_DATA_SIZE,
	MEM_USED_TOTAL,
	SAME_PAGES = 5,
};

int zram_read_stat(const char *device, struct zram_stat *out)
{
	char path[PATH_MAX], line[256], *words[TEXTFILE_WORDS_MAX];
	struct zram_stat stat;
	int err;

	if (snprintf(path, sizeof(path), "%s/mm_stat", device) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	err = textfile_first_line(path, line, sizeof(line));
	if (err || textfile_split_words(line, words) <= SAME_PAGES)
		return err ?: -ENODATA;
	stat = (struct zram_stat){
		.original_bytes = strtoll(words[ORIG_DATA_SIZE], NULL, 10),
		.compressed_bytes = strtoll(words[COMPR_DATA_SIZE], NULL, 10),
		.pool_bytes = strtoll(words[MEM_USED_TOTAL], NULL, 10),
		.same_pages = strtoll(words[SAME_PAGES], NULL, 10),
	};
	if (!value_is_figure(stat.original_bytes) || !value_is_figure(stat.compressed_bytes) ||
	    !value_is_figure(stat.pool_bytes) || !value_is_figure(stat.same_pages))
		return -ERANGE;
	*out = stat;
	return 0;
}
