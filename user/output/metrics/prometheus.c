// SPDX-License-Identifier: MIT
/* Samples carry no time, which node_exporter's textfile collector would refuse. */
#include "output/metrics/prometheus.h"

#include "output/metrics/metrics.h"

struct exposition {
	FILE *out;
	const char *described; /* the last metric */
};

static void write_label(FILE *out, const struct metric_label *label)
{
	(void)fprintf(out, "%s=\"", label->name);
	for (const char *at = label->value; *at; at++) {
		if (*at == '"' || *at == '\\')
			(void)putc_unlocked('\\', out);
		(void)putc_unlocked(*at, out);
	}
	(void)putc_unlocked('"', out);
}

static void write_sample(const struct metric_sample *sample, void *context)
{
	struct exposition *exposition = context;
	FILE *out = exposition->out;

	if (exposition->described != sample->name)
		(void)fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", sample->name, sample->help,
			      sample->name, sample->counter ? "counter" : "gauge");
	exposition->described = sample->name;
	(void)fputs(sample->name, out);
	for (size_t i = 0; i < sample->label_count; i++) {
		(void)fputc(i ? ',' : '{', out);
		write_label(out, &sample->labels[i]);
	}
	(void)fprintf(out, "%s %s\n", sample->label_count ? "}" : "", sample->value);
}

int prometheus_write(FILE *out, const struct snapshot *snapshot)
{
	return metrics_visit(snapshot, write_sample, &(struct exposition){ .out = out });
}
