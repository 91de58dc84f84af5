// SPDX-License-Identifier: MIT
/* /proc, /sys and cgroupfs as a source, for where BPF cannot run. It takes no census. */
#include "base/cleanup.h"
#include "collect/running_machine.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/host.h"
#include "kernel/proc/report/report.h"
#include "survey/system.h"

#define TABLES_MIN_BYTES ((int64_t)2 << 20)

static int note_gaps(const struct proc_survey *survey)
{
	struct snapshot *snapshot = survey->snapshot;
	int err = snapshot_add_blind_spot(
		snapshot,
		"These are the counters of /proc: lines with ~ are estimates, and pipes, sockets, pins and drivers are in the remainder. As root, --source bpf counts every page and names who holds it.");

	if (!err && survey->unreadable)
		err = snapshot_add_blind_spot(
			snapshot,
			"Of %zu process%s only the RSS may be read, and no PSS, mapping or open file%s.",
			survey->unreadable, survey->unreadable == 1 ? "" : "es",
			host_grants_admin() ? "" : "; root would see those, and the slab caches");
	if (!err && (!host_in_initial_namespace(NAMESPACE_PID) || !snapshot_process(snapshot, 1)))
		err = snapshot_add_blind_spot(
			snapshot,
			"Some processes are hidden from us, as by a PID namespace or hidepid: they count in the lines, and have no rows.");
	if (!err && survey->ration.refused)
		err = snapshot_add_shortage(
			snapshot,
			"%s to list everything: the %lld smallest processes, mappings and holdings count only in the lines.",
			snapshot->shortage, (long long)survey->ration.refused);
	return err;
}

static int account(struct source *source, const struct census_options *options,
		   struct snapshot *snapshot, bool *split)
{
	const int64_t budget_bytes = MAX(options->budget_bytes, TABLES_MIN_BYTES);
	AUTO(counters_free) struct counters counters = { 0 };
	struct proc_survey survey = {
		.root = "",
		.snapshot = snapshot,
		.counters = &counters,
		.verbose = options->verbose,
		.pid = options->pid,
	};
	int err = counters_read_any(&counters);

	(void)source;
	*split = false;
	if (err)
		return err;
	snapshot->verbose = options->verbose;
	snapshot->shortage = options->shortage;
	snapshot->cgroups_bytes = snapshot->output_bytes = budget_bytes / 4;
	survey.ration = ration_make(budget_bytes / 2, counters.mem_total);
	err = proc_list_processes(&survey) ?: proc_fill_sheet(&survey);
	system_from_counters(&counters, 0, snapshot);
	if (!err)
		err = proc_list_holdings(&survey) ?: note_gaps(&survey);
	ARRAY_FREE(&survey.mapped_files);
	return err ? log_errno(err, "cannot read /proc") : 0;
}

static void close_proc(struct source *source)
{
	free(source);
}

static const struct source_type proc_type = {
	.name = SOURCE_PROC,
	.account = account,
	.list_cgroups = running_list_cgroups,
	.list_allocators = running_list_allocators,
	.describe_host = running_describe_host,
	.list_recent_kills = running_list_recent_kills,
	.close = close_proc,
};

int proc_source_open(struct source **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return log_errno(-ENOMEM, "cannot start");
	(*out)->type = &proc_type;
	return 0;
}
