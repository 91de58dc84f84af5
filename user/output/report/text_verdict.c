// SPDX-License-Identifier: MIT
/* The first lines of the report: whether memory is short, and the figures behind that. */
#include <inttypes.h>

#include "analysis/crowds.h"
#include "analysis/verdict.h"
#include "base/calendar.h"
#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "model/cgroup_search.h"
#include "output/format/change_text.h"
#include "output/format/kill_text.h"
#include "output/format/paragraph.h"
#include "output/report/text_sections.h"

/* A machine can have dozens of nodes; JSON lists them all. */
#define MAX_NAMED_NODES 4
#define MAX_NAMED_LIMITS 2
#define NOTABLE_ONE_IN 8 /* of RAM */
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

static void write_limits(struct paragraph *text, const struct snapshot *snapshot, size_t binding)
{
	const size_t most = snapshot->verbose ? SIZE_MAX : MAX_NAMED_LIMITS;
	size_t named = 0;

	ARRAY_FOR_EACH(limit, &snapshot->limits)
		if (limit->text && named++ < most)
			paragraph_words(text, "%s", limit->text);
	if (binding > most)
		paragraph_words(text, "-v lists %zu more limits that bind.", binding - most);
}

/* Where no limit explains the waiting, only a fact is given. */
static void write_waiting_cgroup(struct paragraph *text, const struct snapshot *snapshot)
{
	AUTO(names_free) struct names names = { 0 };
	const struct cgroup *worst = NULL;

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups)
		if (cgroup->path && cgroup->path[0] && cgroup->path[1] &&
		    cgroup->pressure >= (worst ? worst->pressure : 1))
			worst = cgroup;
	paragraph_words(text, "The machine has room now, and no limit binds.");
	if (worst)
		paragraph_words(text, "%s has waited most.",
				cgroup_capital_title(&names, worst->path, &worst->named));
}

static void write_last_kill(struct paragraph *text, const struct snapshot *snapshot,
			    const struct memory_event *kill)
{
	AUTO(names_free) struct names names = { 0 };
	int64_t time_ns = snapshot->time_ns;

	(void)calendar_parse_exact(kill->time, &time_ns);
	paragraph_words(text, "The last OOM kill, %s before, was of %s.",
			change_span(snapshot->time_ns - time_ns).text, kill_text(&names, kill));
}

static void write_panic(struct paragraph *text, const struct snapshot *snapshot)
{
	const int64_t ownerless = MAX(snapshot->sheet.lines[LINE_PROCESS_UNSEEN], 0) +
				  MAX(snapshot->sheet.lines[LINE_UNACCOUNTED_UNREAD], 0);
	const struct filter limited = { .cgroup = snapshot->panic_cgroup };
	AUTO(names_free) struct names names = { 0 };
	const struct process *largest = NULL;

	if (!snapshot_panicked_for_memory(snapshot)) {
		paragraph_words(text, "The kernel panicked, but not in the OOM killer.");
		return;
	}
	if (strcmp(snapshot->panic, PANIC_OOM) == 0)
		paragraph_words(text,
				"The kernel panicked in the OOM killer, as memory had run out.");
	else
		paragraph_words(
			text, "The kernel panicked in the OOM killer, as %s had reached its limit.",
			snapshot_cgroup_title(&names, snapshot, snapshot->panic_cgroup) ?:
											  "a cgroup");
	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (filter_matches_cgroup(&limited, process->cgroup) &&
		    (!largest || process_cost(process) > process_cost(largest)))
			largest = process;
	if (ownerless > (largest ? process_cost(largest) : 0))
		paragraph_words(
			text, "The largest process is unknown: the dump does not tell who held %s.",
			style_size(text->style, ownerless).text);
	else if (largest)
		paragraph_words(text, "%s largest process was %s (%" PRId64 "), with %s.",
				limited.cgroup ? "Its" : "The", largest->comm ?: "?", largest->pid,
				style_size(text->style, process_cost(largest)).text);
}

static void write_reasons(struct paragraph *text, const struct snapshot *snapshot,
			  const struct verdict *verdict)
{
	const struct system *system = &snapshot->system;
	const struct memory_event *kill = snapshot_last_kill(snapshot);

	if (snapshot->panic)
		write_panic(text, snapshot);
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
	else if (verdict->pressure && !verdict->exhausted_nodes && !verdict->binding_limits &&
		 !kill && system->available != UNKNOWN)
		write_waiting_cgroup(text, snapshot);
	write_limits(text, snapshot, verdict->binding_limits);
	if (kill)
		write_last_kill(text, snapshot, kill);
	else if (verdict->level < VERDICT_TIGHT && system->oom_kills > 0)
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

static bool is_notable(const struct snapshot *snapshot, int64_t bytes)
{
	return bytes > 0 &&
	       (snapshot->verbose || bytes >= snapshot->sheet.physical / NOTABLE_ONE_IN);
}

/* From the RAM that was bought to MemTotal. */
static void write_missing_ram(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	const struct system *system = &snapshot->system;
	const int64_t physical = snapshot->sheet.physical, crash = MAX(system->crash_kernel, 0);
	const int64_t firmware = system->installed > physical ? system->installed - physical : 0;
	struct paragraph text = { .out = out, .style = style, .indent = 2 };

	if (system->mem_total <= 0 || system->reserve <= 0 ||
	    !is_notable(snapshot, snapshot->verbose ? physical : firmware + crash))
		return;
	paragraph_words(
		&text, "MemTotal is %s of %s %s:", style_size(style, system->mem_total).text,
		style_size(style, physical + firmware).text, firmware ? "installed" : "present");
	if (firmware)
		paragraph_phrase(&text, "firmware keeps %s,", style_size(style, firmware).text);
	if (crash)
		paragraph_phrase(&text, "the crash kernel %s,", style_size(style, crash).text);
	paragraph_words(&text, "the kernel's image and tables and any balloon %s.",
			style_size(style, MAX(physical - crash - system->mem_total, 0)).text);
	paragraph_end(&text);
}

/* From free to available. */
static void write_reserve(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	const struct system *system = &snapshot->system;
	struct paragraph text = { .out = out, .style = style, .indent = 2 };

	if (!is_notable(snapshot, system->reserve))
		return;
	paragraph_words(
		&text,
		"Available is free memory and most of what is reclaimable, less a reserve of %s",
		style_size(style, system->reserve).text);
	if (system->min_free != UNKNOWN)
		paragraph_phrase(&text, "(vm.min_free_kbytes=%" PRId64 ")", system->min_free >> 10);
	paragraph_end(&text);
}

static void write_verdict(FILE *out, const struct style *style, const void *snapshot)
{
	text_write_verdict(out, style, snapshot);
}

char *text_verdict_sentences(const struct snapshot *snapshot)
{
	return paragraph_unwrapped(write_verdict, snapshot);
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
	write_reserve(out, style, snapshot);
	write_missing_ram(out, style, snapshot);
}
