// SPDX-License-Identifier: MIT
/* The report for people: the order of its sections, and the notes at its end. */
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "output/format/paragraph.h"
#include "output/report/report.h"
#include "output/report/text_sections.h"

#define TERSE_FINDINGS 3
#define TERSE_BLIND_SPOTS 3

static void write_note(FILE *out, const struct style *style, enum colour colour, const char *label,
		       const char *sentence)
{
	struct paragraph text = paragraph_begin(out, style, colour, label);

	paragraph_words(&text, "%s", sentence);
	paragraph_end(&text);
}

static void write_disagreement(FILE *out, const struct style *style, const struct check *check)
{
	struct paragraph text = paragraph_begin(out, style, COLOUR_WARNING, "Check:");

	paragraph_phrase(&text, "%s measures %s,", check->name,
			 style_size(style, check->measured).text);
	paragraph_phrase(&text, "but the kernel counts %s", style_size(style, check->kernel).text);
	paragraph_phrase(&text, "(off by %s).",
			 style_size(style, value_subtract(check->measured, check->kernel)).text);
	paragraph_end(&text);
}

/* Those beyond the first few are only named, each kind once. */
static void write_findings(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	const struct finding *findings = snapshot->findings.items;
	const size_t count = snapshot->findings.count;
	const size_t shown = snapshot->verbose ? count : MIN(count, TERSE_FINDINGS);
	AUTO(names_free) struct names named = { 0 };
	struct paragraph text;

	for (size_t i = 0; i < shown; i++)
		write_note(out, style, COLOUR_WARNING, "Finding:", findings[i].text);
	if (shown == count)
		return;
	text = paragraph_begin(out, style, COLOUR_WARNING, "More findings (-v shows them):");
	for (size_t i = shown; i < count; i++) {
		const size_t known_bytes = named.bytes;

		names_add(&named, findings[i].id);
		if (named.bytes > known_bytes || named.exhausted)
			paragraph_phrase(&text, "%s", findings[i].id);
	}
	paragraph_end(&text);
}

void text_write_blind_spot(FILE *out, const struct style *style, const char *sentence)
{
	write_note(out, style, COLOUR_BOLD, "Blind spot:", sentence);
}

void text_write_advice(FILE *out, const struct style *style, const char *sentences)
{
	write_note(out, style, COLOUR_BOLD, "Unaccounted:", sentences);
}

void text_write_blind_spots(FILE *out, const struct style *style, const struct snapshot *snapshot,
			    bool all)
{
	const size_t count = snapshot->blind_spots.count;
	const size_t shown = all ? count : MIN(count, TERSE_BLIND_SPOTS);

	for (size_t i = 0; i < shown; i++)
		text_write_blind_spot(out, style, snapshot->blind_spots.items[i]);
	if (shown < count)
		(void)fprintf(out, "(%zu of %zu blind spots; -v lists all)\n", shown, count);
}

static const char *retake_reason(const char *word)
{
	if (word && strcmp(word, RETAKEN_FOR_HOTPLUG) == 0)
		return "memory was plugged or unplugged";
	if (word && strcmp(word, RETAKEN_FOR_SPLIT) == 0)
		return "huge pages were being split";
	return "the machine changed";
}

static void write_delays(FILE *out, const struct style *style, const struct census_effort *census)
{
	struct paragraph text;

	if (census->attempts > 1) {
		text = paragraph_begin(out, style, COLOUR_BOLD, "Census:");
		paragraph_words(&text, "taken %s times, as %s", style_count(census->attempts).text,
				retake_reason(census->retaken_for));
		if (census->retaken_seconds > 0)
			paragraph_phrase(&text, "(%.3f s lost)", census->retaken_seconds);
		paragraph_end(&text);
	}
	if (census->waited_seconds > 0) {
		text = paragraph_begin(out, style, COLOUR_BOLD, "Census:");
		paragraph_words(&text, "waited %.3f s to tell pinned pages from pages being freed",
				census->waited_seconds);
		paragraph_end(&text);
	}
}

static void write_footer(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	struct paragraph text = { .out = out, .style = style, .indent = 2 };
	const time_t seconds = snapshot->time_ns / NS_PER_S;
	size_t agreeing = 0;
	char when[40];
	struct tm utc;

	ARRAY_FOR_EACH(check, &snapshot->checks)
		agreeing += check->agrees;
	(void)strftime(when, sizeof(when), "%F %T UTC", gmtime_r(&seconds, &utc));
	paragraph_phrase(&text, "%s,", snapshot->host ? snapshot->host : "?");
	paragraph_phrase(&text, "Linux %s,",
			 snapshot->kernel_release ? snapshot->kernel_release : "?");
	paragraph_phrase(&text, "%s;", when);
	if (snapshot_is_from(snapshot, SOURCE_DUMP))
		paragraph_phrase(&text, "a crash dump;");
	if (snapshot_is_from(snapshot, SOURCE_PROC))
		paragraph_phrase(&text, "from /proc, without a census");
	else
		paragraph_phrase(&text, "%zu of %zu checks agree", agreeing,
				 snapshot->checks.count);
	paragraph_end(&text);
}

static void write_notes(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	(void)fputc('\n', out);
	write_findings(out, style, snapshot);
	ARRAY_FOR_EACH(check, &snapshot->checks)
		if (!check->agrees)
			write_disagreement(out, style, check);
	text_write_blind_spots(out, style, snapshot, snapshot->verbose);
	write_delays(out, style, &snapshot->census);
	write_footer(out, style, snapshot);
}

int report_write_text(FILE *out, const struct style *style, const struct view *view)
{
	int err;

	text_write_verdict(out, style, view->snapshot);
	(void)fputc('\n', out);
	text_write_sheet(out, style, view->snapshot);
	text_write_chosen_cgroup(out, style, view);
	/* Where no cgroup could be read, the sums of their processes are the next best. */
	if (view->query.by == BY_CGROUP && view->snapshot->cgroups.count)
		err = text_write_cgroups(out, style, view);
	else
		err = text_write_owners(out, style, view);
	if (!err)
		err = text_write_holdings(out, style, view);
	if (!err)
		err = text_write_trace(out, style, view);
	if (err)
		return err;
	write_notes(out, style, view->snapshot);
	return text_write_mappings(out, style, view);
}
