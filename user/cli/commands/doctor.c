// SPDX-License-Identifier: MIT
/* `memacct doctor`: tries each step of a report, and lists what the machine offers. */
#include "output/doctor.h"

#include "base/cleanup.h"
#include "collect/collector.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "kernel/features.h"
#include "kernel/proc/host.h"
#include "kernel/live/privilege.h"
#include "kernel/types.h"
#include "kernel/live/window.h"

/* A failure such as a lack of memory says nothing about the kernel. */
static enum presence outcome(int err)
{
	if (!err)
		return PRESENCE_OK;
	return err == ERR_UNSUPPORTED ? PRESENCE_MISSING : PRESENCE_UNTESTED;
}

static int try_bpf(const struct types *types)
{
	AUTO(window_close) struct window *window = NULL;

	return window_open(types, &window);
}

static int try_report(struct trials *trials, struct snapshot **out)
{
	AUTO(collector_close) struct collector *collector = NULL;
	int err = collector_open(&(struct collector_config){ 0 }, &collector);

	trials->calibration = outcome(err);
	return err ?: collector_snapshot(collector, &(struct collector_request){ 0 }, out);
}

static enum presence try_tracers(void)
{
	AUTO(collector_close) struct collector *collector = NULL;
	int err = collector_open(&(struct collector_config){ .trace = TRACE_ALL }, &collector);

	if (!err && !collector_can_trace(collector))
		return PRESENCE_MISSING;
	return !err && !collector_is_tracing(collector) ? PRESENCE_UNTESTED : outcome(err);
}

/* Goes as far as it can. Each step logs its own failure, and the first is returned. */
static int try_steps(struct types **types, struct trials *trials, struct snapshot **snapshot)
{
	int denied = privilege_check();
	int err = types_load(types);

	trials->btf = outcome(err);
	if (denied || err)
		return denied ?: err;
	err = try_bpf(*types);
	trials->bpf = outcome(err);
	if (!err)
		err = try_report(trials, snapshot);
	if (!err)
		trials->tracers = try_tracers();
	return err;
}

struct examination {
	const struct diagnosis *diagnosis;
	const struct snapshot *snapshot;
};

static int render(FILE *out, const struct style *style, const void *result,
		  const struct options *options)
{
	const struct examination *found = result;

	if (options->format == FORMAT_JSON)
		return doctor_write_json(out, found->diagnosis, found->snapshot);
	doctor_write_text(out, style, found->diagnosis, found->snapshot);
	return 0;
}

static int run(const struct options *options)
{
	AUTO(diagnosis_free) struct diagnosis diagnosis = { 0 };
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(types_free) struct types *types = NULL;
	struct trials trials = { 0 };
	int failure, err = output_file_check(options->output);

	if (err)
		return err;
	failure = try_steps(&types, &trials, &snapshot);
	if (!snapshot)
		snapshot = snapshot_new();
	if (!snapshot || features_diagnose(types, &trials, &diagnosis))
		return log_errno(-ENOMEM, "cannot list the features");
	diagnosis.can_report = !failure;
	host_describe(snapshot);
	return write_result(options, render, &(struct examination){ &diagnosis, snapshot }) ?:
											      failure;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Show what can and cannot be seen on this kernel",
	.options = OPTION(FORMAT) | OPTION(OUTPUT),
	.formats = FORMAT(TEXT) | FORMAT(JSON),
	.examples =
		"  memacct doctor                 What is missing here, and what does that hide?\n"
		"  memacct doctor --format json   The same, for a script\n",
	.run = run,
};
