// SPDX-License-Identifier: MIT
/* No command line is read but those that will be shown. */
#include "collect/cmdlines.h"

#include "base/cleanup.h"
#include "model/row_types.h"

int cmdlines_add(struct snapshot *snapshot, const struct filter *filter)
{
	const size_t room =
		snapshot->names.bytes + (size_t)(snapshot->output_bytes ?: INT64_MAX) / 2;
	AUTO(command_lines_rest) struct command_lines reader = { 0 };

	if (snapshot_is_from(snapshot, SOURCE_DUMP))
		return snapshot_add_blind_spot(snapshot, "Command lines are not read from a dump.");
	ARRAY_FOR_EACH(process, &snapshot->processes) {
		if (snapshot->names.bytes > room)
			return snapshot_add_shortage(snapshot, "%s for all command lines.",
						     snapshot->shortage);
		if (process_rows.matches(process, filter))
			process->cmdline = command_lines_read(
				&reader, process->pid, process->start_time, &snapshot->names);
	}
	if (!reader.stuck_count)
		return 0;
	return snapshot_add_blind_spot(
		snapshot,
		"Process %lld did not give up its mmap lock, so its command line is unknown%s.",
		(long long)reader.stuck[0], reader.stuck_count > 1 ? ", as are some others" : "");
}

void cmdlines_add_to_tick(struct command_lines *reader, struct tick *tick,
			  const struct filter *filter)
{
	tick->cmdlines = true;
	ARRAY_FOR_EACH(process, &tick->processes)
		if (tick_process_rows.matches(process, filter))
			process->cmdline = command_lines_read(reader, process->pid,
							      process->start_time, &tick->names);
	command_lines_rest(reader);
}
