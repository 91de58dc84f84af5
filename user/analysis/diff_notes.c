// SPDX-License-Identifier: MIT
/* One sentence for each thing that can pass for a change. */
#include "analysis/diff_notes.h"

#include <errno.h>
#include <string.h>

static bool has_substitutes(const struct diff_rows *table)
{
	for (size_t i = 0; i < table->rows.count; i++)
		if (diff_change(&table->type, row_at(&table->type, &table->rows, i))->measure)
			return true;
	return false;
}

int diff_add_notes(struct diff *diff)
{
	const struct snapshot *a = diff->before, *b = diff->after;
	const char *hosts = names_format(
		&diff->names, "A and B are from different machines, %s and %s; no process matches.",
		a->host ?: "?", b->host ?: "?");
	const bool one_proc = snapshot_is_from(a, SOURCE_PROC) != snapshot_is_from(b, SOURCE_PROC);
	const char *sources = names_format(
		&diff->names, "A's source is %s and B's is %s%s.", a->source ?: "?",
		b->source ?: "?",
		one_proc ?
			", which divide memory differently: a change in a total, a line or a holding may be only that" :
			"");
	const struct {
		bool applies;
		const char *sentence;
	} notes[] = {
		{ diff->other_host, hosts },
		{ diff->rebooted && !diff->other_host,
		  "There was a reboot between A and B, so no process matches; --by comm compares programs." },
		{ strcmp(a->source ?: "", b->source ?: "") != 0, sources },
		{ diff->reversed, "B is older than A, so what grew with time has a minus sign." },
		{ a->partial || b->partial,
		  "A report was saved with --pid, --cgroup or --top, or short of memory, so a row that it lacks may have been there." },
		{ has_substitutes(&diff->tables[TABLE_PROCESSES]),
		  "Where A or B lacks a process's weighted size, both count its resident size, and text marks the change with ~." },
		{ a->blind_spots.count != b->blind_spots.count,
		  "A and B have different blind spots, which can pass for a change; memacct --from shows them." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		const char **note = notes[i].applies ? ARRAY_PUSH(&diff->notes) : NULL;

		if (note)
			*note = notes[i].sentence;
		else if (notes[i].applies)
			return -ENOMEM;
	}
	return diff->names.exhausted ? -ENOMEM : 0;
}
