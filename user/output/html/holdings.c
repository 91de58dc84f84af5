// SPDX-License-Identifier: MIT
/* Words each group as the text report does. */
#include "output/html/holdings.h"

#include "model/cgroup_search.h"
#include "output/report/text_sections.h"

#define HOLDING(field, type, ...) COLUMN(struct html_holding, field, #field, type, __VA_ARGS__)

static const struct column columns[] = {
	HOLDING(name, TEXT, "what it is"),
	HOLDING(bytes, BYTES, "its size, or in a diff the change", .traits = COLUMN_SAMPLED),
	HOLDING(holder, TEXT, "the process that keeps it"),
	HOLDING(line, TEXT, "the line that most of it is in"),
	HOLDING(kind, TEXT, "the kind of holding"),
	HOLDING(cgroup, TEXT, "that is charged, or else its holder's"),
	HOLDING(state, TEXT, "which of the two snapshots has it"),
	HOLDING(before, BYTES, "its size in the first"),
	HOLDING(after, BYTES, "its size in the second"),
	HOLDING(estimated, FLAG, "known by a count or a sample"),
};

struct html_holding *html_holdings_add(struct html_holdings *holdings,
				       const struct snapshot *snapshot,
				       const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	struct html_holding *row = ARRAY_PUSH(&holdings->list);
	struct names *names = &holdings->names;

	if (!row)
		return NULL;
	*row = (struct html_holding){
		.name = names_format(names, "%s%s", holding_group_name(names, group),
				     text_deleted_mark(holding->kind, holding->deleted)),
		.bytes = group->bytes,
		.holder = holding_group_holders(names, snapshot, group),
		.line = holding->line,
		.kind = holding->kind,
		.cgroup = snapshot_cgroup_title(names, snapshot, group->cgroup),
		.before = UNKNOWN,
		.after = UNKNOWN,
		.estimated = group->estimated,
	};
	if (holding_group_outlives_holder(group))
		row->holder = names_format(names, "created by %s", row->holder);
	return row;
}

int html_holdings_select(struct html_holdings *holdings, size_t top)
{
	struct selection *selection = &holdings->selection;
	int err;

	holdings->type = (struct row_type){ .name = holdings->type.name,
					    ROW_LAYOUT(struct html_holding, columns) };
	err = selection_fill(selection, &holdings->type, &holdings->list.any, NULL);
	selection->rows.count = MIN(selection->rows.count, top ?: SIZE_MAX);
	return err ?: holdings->names.exhausted ? -ENOMEM : 0;
}

void html_holdings_free(struct html_holdings *holdings)
{
	ARRAY_FREE(&holdings->list);
	selection_free(&holdings->selection);
	names_free(&holdings->names);
}
