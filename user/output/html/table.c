// SPDX-License-Identifier: MIT
/* Tables from the column tables. A cell's title has the exact value, by which it is sorted. */
#include "output/html/table.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/holding.h"
#include "output/html/page.h"

#define LISTED_PIDS 4
#define BAR_STEPS 200

struct plan {
	struct text_layout shown;
	struct text_layout changes;
	const struct column *bar;
	int64_t longest_bar;
};

struct size_text html_size(int64_t bytes)
{
	return bytes ? style_size(&(struct style){ 0 }, bytes) : style_count(0);
}

struct size_text html_change(int64_t bytes)
{
	struct size_text out;

	(void)snprintf(out.text, sizeof(out.text), "%s%.22s", bytes > 0 ? "+" : "",
		       html_size(bytes).text);
	return out;
}

int64_t html_bytes_in_use(const struct sheet *sheet)
{
	int64_t bytes = 0;

	for (enum total total = 0; total < TOTAL_COUNT; total++)
		if (total != TOTAL_FREE)
			bytes = value_add(bytes, sheet_total(sheet, total));
	return bytes;
}

void html_write_bar(FILE *out, int64_t part, int64_t whole, bool centred)
{
	const int64_t start = centred ? BAR_STEPS / 2 : 0;
	int64_t length;

	if (part == UNKNOWN || whole <= 0)
		return;
	length = lround((double)(BAR_STEPS - start) * fmin(fabs((double)part / (double)whole), 1));
	if (!length && !centred)
		return;
	html_print(out,
		   "<svg class='bar %s' viewBox='0 0 %ld 1' preserveAspectRatio=none>"
		   "<rect x=%ld width=%ld height=1 />",
		   centred && part > 0 ? "grew" : "", (int64_t)BAR_STEPS,
		   part < 0 ? start - length : start, length);
	if (centred)
		html_print(out, "<line x1=%ld x2=%ld y1=-1 y2=2 />", start, start);
	html_print(out, "</svg>");
}

static bool is_change(const struct plan *plan, const struct column *column)
{
	for (size_t i = 0; i < plan->changes.count; i++)
		if (plan->changes.columns[i] == column)
			return true;
	return false;
}

/* How the script sorts a column, and the style sheet aligns it. */
static const char *column_class(const struct column *column)
{
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_FLAG:
	case COLUMN_PIDS:
		return "text";
	case COLUMN_BYTES:
	case COLUMN_TALLY:
	case COLUMN_REAL:
		return "amount";
	default:
		return "id";
	}
}

static void write_pids(FILE *out, const struct references *references)
{
	const size_t count = references->list.count;

	html_print(out, "<td class=text>");
	for (size_t i = 0; i < MIN(count, LISTED_PIDS); i++)
		html_print(out, "%s%ld", i ? " " : "", references->list.items[i].pid);
	if (count > LISTED_PIDS)
		html_print(out, " and %ld more", (int64_t)(count - LISTED_PIDS));
}

static void write_size(FILE *out, const struct plan *plan, const struct column *column,
		       const void *row)
{
	const int64_t bytes = COLUMN_FIELD(int64_t, column, row);
	const bool change = is_change(plan, column);

	html_print(out, "<td title='%ld bytes'>", bytes);
	if (column == plan->bar)
		html_write_bar(out, bytes, plan->longest_bar, change);
	html_print(out, column == plan->bar ? "<b>%s%s</b>" : "%s%s",
		   column_is_estimate(plan->shown.type, column, row) ? "~" : "",
		   (change ? html_change(bytes) : html_size(bytes)).text);
}

static struct column_text round_real(const struct column *column, const void *row)
{
	struct column_text out;

	(void)snprintf(out.text, sizeof(out.text), "%.2f", COLUMN_FIELD(double, column, row));
	return out;
}

static void write_cell(FILE *out, const struct plan *plan, const struct column *column,
		       const void *row)
{
	struct column_text storage;
	const char *value = column_format(column, row, &storage);

	if (!column_applies(plan->shown.type, column, row))
		html_print(out, "<td>");
	else if (column->type == COLUMN_PIDS)
		write_pids(out, &COLUMN_FIELD(struct references, column, row));
	else if (column->type == COLUMN_TEXT)
		html_print(out, "<td class=text>%s", value ? value : "-");
	else if (column->type == COLUMN_FLAG)
		html_print(out, "<td class=text>%s",
			   COLUMN_FIELD(bool, column, row) ? "yes" : "no");
	else if (value && column->type == COLUMN_BYTES)
		write_size(out, plan, column, row);
	else if (value && column->type == COLUMN_REAL)
		html_print(out, "<td title=%s>%s", value, round_real(column, row).text);
	else if (!value && column->type == COLUMN_ID)
		html_print(out, "<td>-");
	else
		html_print(out, "<td>%s", value);
}

static struct plan make_plan(const struct html_table *table, const char *sort)
{
	const struct selection *selection = table->selection;
	struct plan plan = { .shown.type = selection->type, .changes.type = selection->type };

	text_layout_add_known(&plan.shown, table->columns, selection);
	text_layout_add_sorted(&plan.shown, sort);
	text_layout_add(&plan.changes, table->changes ? table->changes : "");
	plan.bar = table->bar ? column_named(selection->type, table->bar) : NULL;
	ARRAY_FOR_EACH(row, &selection->rows)
		if (plan.bar && column_is_known(plan.bar, *row))
			plan.longest_bar =
				MAX(plan.longest_bar, labs(COLUMN_FIELD(int64_t, plan.bar, *row)));
	return plan;
}

static void write_headings(FILE *out, const struct html_table *table, const struct plan *plan)
{
	for (size_t i = 0; i < plan->shown.count; i++) {
		const struct column *column = plan->shown.columns[i];

		if (table->label.describe && i == table->label.after)
			html_print(out, "<th class=text><button>%s</button>", table->label.heading);
		html_print(out, "<th class=%s title='%s'><button>%s</button>", column_class(column),
			   column->help, column->name);
		if (table->draw && column == plan->bar)
			html_print(out, "<td class=text>%s", table->drawing);
	}
}

static void write_row(FILE *out, const struct html_table *table, const struct plan *plan,
		      const void *row)
{
	AUTO(names_free) struct names names = { 0 };

	html_print(out, "<tr>");
	for (size_t i = 0; i < plan->shown.count; i++) {
		if (table->label.describe && i == table->label.after)
			html_print(out, "<td class=text>%s",
				   table->label.describe(&names, row, table->context) ?: "-");
		write_cell(out, plan, plan->shown.columns[i], row);
		if (table->draw && plan->shown.columns[i] == plan->bar) {
			html_print(out, "<td>");
			table->draw(out, row, table->context);
		}
	}
	html_print(out, "</tr>\n");
}

static void write_table(FILE *out, const struct html_table *table, const char *sort)
{
	const struct selection *selection = table->selection;
	const size_t listed = MIN(selection->rows.count, HTML_MAX_ROWS);
	const struct plan plan = make_plan(table, sort);

	html_begin_section(out, selection->type->name, table->heading, table->hint);
	if (listed < selection->matched)
		html_print(out, "<p class=hint>This page has the first %ld of %ld rows.</p>\n",
			   (int64_t)listed, (int64_t)selection->matched);
	html_print(out, "<div class=scroll><table class=rows><thead><tr>");
	write_headings(out, table, &plan);
	html_print(out, "<tbody>\n");
	for (size_t row = 0; row < listed; row++)
		write_row(out, table, &plan, selection->rows.items[row]);
	html_print(out, "</table></div>\n");
	html_end_section(out);
}

void html_write_tables(FILE *out, const struct html_table *tables, size_t count, const char *sort)
{
	for (size_t i = 0; i < count; i++)
		if (tables[i].selection->rows.count)
			write_table(out, &tables[i], sort);
}
