// SPDX-License-Identifier: MIT
/* Which lines a query is about, and what it shows of a process. */
#include "analysis/why.h"

#include <string.h>

uint64_t why_lines(const char *subject)
{
	uint64_t lines = 0;

	for (enum line line = 0; line < LINE_COUNT; line++) {
		const struct line_info *info = &line_infos[line];

		if (subject ? strcmp(subject, info->name) == 0 ||
				      strcmp(subject, total_names[info->total]) == 0 :
			      info->total != TOTAL_FREE)
			lines |= WHY_LINE(line);
	}
	return lines;
}

bool why_needs_mappings(uint64_t lines)
{
	return lines & WHY_MAPPED_LINES;
}

bool why_spans_mappings(uint64_t lines)
{
	return (lines & WHY_MAPPED_LINES) == WHY_MAPPED_LINES;
}

bool why_shows_whole(const struct why_query *query, const struct process *process)
{
	return query->whole_processes && process->usage.weighted > 0 &&
	       why_spans_mappings(why_lines(query->subject));
}

/* Summed over a machine, RSS would count files and shared memory again for each process. */
bool why_shows_resident(const struct why_query *query, const struct process *process)
{
	const uint64_t lines = why_lines(query->subject);

	if (process->usage.weighted != UNKNOWN || !(lines & WHY_LINE(LINE_PROCESS_ANON)))
		return false;
	if (process->parts.anon != UNKNOWN)
		return process->parts.anon > 0;
	return process->resident > 0 && filter_picks_processes(&query->filter) &&
	       why_spans_mappings(lines);
}
