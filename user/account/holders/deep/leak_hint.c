// SPDX-License-Identifier: MIT
/* Leaked objects still point to the callbacks and tables of the code that made them. */
#include "account/holders/deep/contents.h"
#include "account/holders/deep/tally.h"
#include "account/holders/symbols.h"

#define CANDIDATES_MAX 32

struct poll {
	const struct deep_results *results;
	size_t sample;
	size_t count;
	struct {
		uint64_t symbol;
		unsigned int samples; /* a bit for each that points to it */
	} candidates[CANDIDATES_MAX];
};

static bool is_in_code(const struct deep_results *results, uint64_t word)
{
	struct reader *reader = results->graph->ctx->reader;
	const struct pfn_range *image = &reader->geometry->image;
	uint64_t pfn;

	return modules_find(results->modules, word) ||
	       (reader_pfn(reader, word, &pfn) && pfn >= image->start && pfn < image->end);
}

static void vote(void *context, uint64_t address, const uint64_t *words, size_t count)
{
	struct poll *poll = context;

	(void)address;
	for (size_t i = 0; i < count; i++) {
		size_t at = 0;

		if (!is_in_code(poll->results, words[i]))
			continue;
		while (at < poll->count && poll->candidates[at].symbol != words[i])
			at++;
		if (at == CANDIDATES_MAX)
			continue;
		poll->count = MAX(poll->count, at + 1);
		poll->candidates[at].symbol = words[i];
		poll->candidates[at].samples |= 1U << poll->sample;
	}
}

const char *leak_hint(const struct deep_results *results, const struct leak_samples *samples)
{
	struct poll poll = { .results = results };
	const char *hint = NULL;

	for (; poll.sample < samples->count; poll.sample++) {
		const struct target *sample = &samples->objects[poll.sample];

		if (block_open(results->graph, sample->block))
			visit_object(results->graph, sample->block, sample->object, vote, &poll);
	}
	/* A module's symbol says more than the kernel's, of which many are everyone's. */
	for (size_t i = 0; i < poll.count; i++) {
		const uint64_t symbol = poll.candidates[i].symbol;

		if (2 * (size_t)__builtin_popcount(poll.candidates[i].samples) <= samples->count)
			continue;
		if (modules_find(results->modules, symbol))
			return symbol_at(results->graph->ctx, symbol);
		hint = hint ?: symbol_at(results->graph->ctx, symbol);
	}
	return hint;
}
