// SPDX-License-Identifier: MIT
/* Names the parts of a process that are large. */
#include "analysis/process_note.h"

#include "base/text.h"

#define PART_BYTES_MIN ((int64_t)16 << 20)
#define PART_OF_RESIDENT 4

const char *process_note(struct names *names, const struct process *process)
{
	const struct {
		int64_t bytes;
		const char *words;
	} parts[] = {
		{ process->parts.lazy_free, "lazily freed with MADV_FREE" },
		{ process->parts.huge, "in huge pages" },
		{ process->parts.locked, "locked" },
	};
	const char *note = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i].bytes >= MAX(PART_BYTES_MIN, process->resident / PART_OF_RESIDENT))
			note = names_format(names, "%s%s%s %s", note ?: "", note ? ", " : "",
					    text_size(parts[i].bytes).text, parts[i].words);
	return note;
}
