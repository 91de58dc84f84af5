// SPDX-License-Identifier: MIT
/* Labels for the nodes of a `why` tree, and the tree as text and as JSON. */
#include "output/why_tree.h"

#include <inttypes.h>
#include <libsmartcols.h>
#include <string.h>

#include "analysis/findings.h"
#include "base/cleanup.h"
#include "output/report/report.h"
#include "output/report/text_sections.h"
#include "output/format/text_table.h"

static const char *way_to(struct names *names, const struct style *style,
			  const struct why_node *node)
{
	const char *arrow = style->unicode ? "→" : "->";

	if (!node->via)
		return "";
	if (node->fd != UNKNOWN && strcmp(node->via, "descriptor") == 0)
		return names_format(names, "fd %" PRId64 " %s ", node->fd, arrow);
	if (node->fd != UNKNOWN)
		return names_format(names, "%s, fd %" PRId64 " %s ", node->via, node->fd, arrow);
	if (node->count > 1 && strcmp(node->via, "descriptor") == 0)
		return names_format(names, "fds %s ", arrow);
	if (node->count > 1 && strcmp(node->via, "mapping") == 0)
		return names_format(names, "%" PRId64 " mappings %s ", node->count, arrow);
	return names_format(names, "%s %s ", node->via, arrow);
}

const char *why_label(struct names *names, const struct style *style, const struct why_node *node)
{
	const char *name = node->name ? node->name : "?";
	const char *share = "";

	switch (node->type) {
	case WHY_CGROUP:
		return names_format(names, "%s%s", node->note ?: "cgroup ?",
				    node->gone ? " (removed)" : "");
	case WHY_PROCESS:
		if (node->pid == UNKNOWN)
			return names_format(names, "%" PRId64 " processes named %s", node->count,
					    name);
		return names_format(names, "%s (%" PRId64 ")%s%s%s%s", name, node->pid,
				    node->note ? ", with " : "", node->note ?: "",
				    node->cmdline ? ": " : "", node->cmdline ?: "");
	case WHY_REST:
		return names_format(names, "%" PRId64 " more", node->count);
	case WHY_OBJECT:
		if (node->whole_bytes != UNKNOWN)
			share = names_format(names, ", its share of %s",
					     style_short_size(style, node->whole_bytes).text);
		return names_format(names, "%s%s%s%s", way_to(names, style, node), name,
				    text_deleted_mark(node->kind, node->gone), share);
	default:
		return name;
	}
}

struct tree {
	struct libscols_table *table;
	const struct style *style;
	struct names names;
	bool shows_lines;
	bool folded;
};

static void tree_release(struct tree *tree)
{
	scols_unref_table(tree->table);
	names_free(&tree->names);
}

static int add_chain(struct tree *tree, struct libscols_line *parent, size_t column,
		     const char *chain)
{
	struct libscols_line *row = scols_table_new_line(tree->table, parent);
	char label[STYLE_NAME_BYTES];

	return row ? scols_line_set_data(row, column,
					 style_name(tree->style,
						    names_format(&tree->names, "through %s", chain),
						    label)) :
		     -ENOMEM;
}

/* Below this there is nothing to look for. */
#define ADVISED_BYTES ((int64_t)16 << 20)

static bool wants_advice(const struct snapshot *snapshot, const struct why *why)
{
	return why_lines(why->root.name) & WHY_LINE(LINE_UNACCOUNTED_UNTYPED) &&
	       snapshot->sheet.lines[LINE_UNACCOUNTED_UNTYPED] >= ADVISED_BYTES;
}

static int add_node(struct tree *tree, struct libscols_line *parent, const struct why_node *node)
{
	struct libscols_line *row = scols_table_new_line(tree->table, parent);
	const struct style *style = tree->style;
	char label[STYLE_NAME_BYTES];
	const char *cells[4];
	size_t count = 0;
	int err = row ? 0 : -ENOMEM;

	cells[count++] = names_format(&tree->names, "%s%s", node->estimated ? "~" : "",
				      style_short_size(style, node->bytes).text);
	cells[count++] = node->pages == UNKNOWN ?
				 "" :
				 names_add(&tree->names, style_count(node->pages).text);
	if (tree->shows_lines)
		cells[count++] = node->line ? node->line : "";
	cells[count++] = style_name(style, why_label(&tree->names, style, node), label);
	for (size_t i = 0; i < count && !err; i++)
		err = scols_line_set_data(row, i, cells[i]);
	if (!err && node->chain)
		err = add_chain(tree, row, count - 1, node->chain);
	tree->folded |= node->type == WHY_REST;
	ARRAY_FOR_EACH(child, &node->children)
		if (!err)
			err = add_node(tree, row, child);
	return err;
}

static const char *cut_sentence(struct names *names, const struct snapshot *snapshot)
{
	return names_format(names,
			    "%s for the whole tree: the smaller objects of a holder are one row.",
			    snapshot->shortage);
}

int why_write_text(FILE *out, const struct style *style, const struct snapshot *snapshot,
		   const struct why *why)
{
	AUTO(tree_release)
	struct tree tree = {
		.table = text_table_new(out, style),
		.style = style,
		.shows_lines = line_by_name(why->root.name) == LINE_COUNT,
	};
	int err = tree.table ? 0 : -ENOMEM;

	if (!err)
		err = text_table_add_heading(tree.table, style, "bytes", SCOLS_FL_RIGHT);
	if (!err)
		err = text_table_add_heading(tree.table, style, "pages", SCOLS_FL_RIGHT);
	if (!err && tree.shows_lines)
		err = text_table_add_heading(tree.table, style, "line", 0);
	if (!err)
		err = text_table_add_heading(tree.table, style, "kept by", SCOLS_FL_TREE);
	if (!err)
		err = add_node(&tree, NULL, &why->root);
	if (!err)
		err = tree.names.exhausted ? -ENOMEM : text_table_print(tree.table, style, NULL);
	if (err)
		return err;
	if (tree.folded)
		(void)fputs(TEXT_MORE_ROWS, out);
	if (wants_advice(snapshot, why))
		text_write_advice(out, style, findings_unaccounted_advice(snapshot));
	text_write_blind_spots(out, style, snapshot, !tree.folded);
	if (why->cut)
		text_write_blind_spot(out, style, cut_sentence(&tree.names, snapshot));
	return 0;
}

int why_write_json(FILE *out, const struct snapshot *snapshot, const struct why *why)
{
	struct json_writer writer = { .out = out, .indented_levels = 3 };
	AUTO(names_free) struct names names = { 0 };

	ARRAY_FOR_EACH(process, &snapshot->processes)
		writer.requested |= process->cmdline != NULL;
	report_json_begin(&writer, snapshot);
	json_write_row(&writer, "tree", &why_rows, &why->root);
	json_begin_array(&writer, "blind_spots");
	ARRAY_FOR_EACH(sentence, &snapshot->blind_spots)
		json_write_text(&writer, NULL, *sentence);
	if (why->cut)
		json_write_text(&writer, NULL, cut_sentence(&names, snapshot));
	json_end_array(&writer);
	return json_end_document(&writer);
}
