// SPDX-License-Identifier: MIT
/* The first lines of the report: whether memory is short, and the figures behind that. */
#include <inttypes.h>

#include "analysis/verdict.h"
#include "output/format/paragraph.h"
#include "output/report/text_sections.h"

/* A machine can have dozens of nodes; JSON lists them all. */
#define MAX_NAMED_NODES 4
#define UNWRITTEN_BYTES_MIN ((int64_t)16 << 20)

static void write_exhausted_nodes(struct paragraph *text, const struct snapshot *snapshot,
				  size_t exhausted)
{
	size_t named = 0;

	ARRAY_FOR_EACH(node, &snapshot->nodes) {
		if (!node->exhausted || named++ >= MAX_NAMED_NODES)
			continue;
		paragraph_words(text, "NUMA node %" PRId64 " is exhausted", node->id);
		paragraph_phrase(text, "(%s left).", style_size(text->style, node->available).text);
	}
	if (exhausted > MAX_NAMED_NODES)
		paragraph_words(text, "So are %zu more.", exhausted - MAX_NAMED_NODES);
}

static void write_largest_line(struct paragraph *text, const struct sheet *sheet)
{
	enum line largest = 0;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total != TOTAL_FREE &&
		    sheet->lines[line] > sheet->lines[largest])
			largest = line;
	paragraph_words(text, "The largest use is %s,", line_infos[largest].name);
	paragraph_phrase(text, "%s.", style_size(text->style, sheet->lines[largest]).text);
}

static void write_reasons(struct paragraph *text, const struct snapshot *snapshot,
			  const struct verdict *verdict)
{
	const struct system *system = &snapshot->system;

	if (verdict->little_available)
		paragraph_words(text, "Only %s is available%s.",
				style_share(system->available, system->mem_total).text,
				verdict->swap_full ? ", and swap is nearly full" : "");
	/* With a single node, that it is exhausted says nothing new. */
	if (snapshot->nodes.count > 1 || !verdict->little_available)
		write_exhausted_nodes(text, snapshot, verdict->exhausted_nodes);
	if (verdict->pressure)
		paragraph_words(text, "Tasks wait for it %s of the time.",
				style_percent(system->pressure).text);

	if (verdict->little_available)
		write_largest_line(text, &snapshot->sheet);
	else if (verdict->pressure && !verdict->exhausted_nodes && system->available != UNKNOWN)
		paragraph_words(text, "The machine has room, so look for a cgroup at its limit.");
	if (verdict->level < VERDICT_TIGHT && system->oom_kills > 0)
		paragraph_words(text, "But there have been OOM kills since boot.");
}

static void write_figures(FILE *out, const struct style *style, const struct system *system)
{
	struct paragraph text = { .out = out, .style = style, .indent = 2 };
	const int64_t unwritten = value_add(system->dirty, system->writeback);

	paragraph_phrase(&text, "Available %s (%s),", style_size(style, system->available).text,
			 style_share(system->available, system->mem_total).text);
	paragraph_phrase(&text, "reclaimable %s,", style_size(style, system->reclaimable).text);
	if (unwritten >= UNWRITTEN_BYTES_MIN && unwritten >= system->mem_total / 100)
		paragraph_phrase(&text, "not yet written %s,", style_size(style, unwritten).text);
	if (system->swap_total)
		paragraph_phrase(&text, "swap %s of %s,", style_size(style, system->swap_used).text,
				 style_size(style, system->swap_total).text);
	else
		paragraph_phrase(&text, "no swap,");
	paragraph_phrase(&text, "pressure %s%s", style_percent(system->pressure).text,
			 system->oom_kills ? "," : "");
	if (system->oom_kills)
		paragraph_phrase(&text, "OOM kills %s", style_count(system->oom_kills).text);
	paragraph_end(&text);
}

void text_write_verdict(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	static const struct {
		const char *words;
		enum colour colour;
	} headlines[] = {
		[VERDICT_UNKNOWN] = { "Cannot tell whether memory is short.", COLOUR_WARNING },
		[VERDICT_FINE] = { "Memory is not short.", COLOUR_GOOD },
		[VERDICT_TIGHT] = { "Memory is TIGHT.", COLOUR_WARNING },
		[VERDICT_SHORT] = { "Memory is SHORT.", COLOUR_ALARM },
	};
	const struct verdict verdict = verdict_judge(snapshot);
	struct paragraph text = paragraph_begin(out, style, headlines[verdict.level].colour,
						headlines[verdict.level].words);

	write_reasons(&text, snapshot, &verdict);
	paragraph_end(&text);
	write_figures(out, style, &snapshot->system);
}
