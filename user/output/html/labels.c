// SPDX-License-Identifier: MIT
/* Each falls back on the path of the cgroup. */
#include "output/html/labels.h"

#include "model/cgroup_label.h"
#include "model/snapshot.h"
#include "output/report/text_sections.h"

const char *html_process_home(struct names *names, const void *process, const void *unused)
{
	const struct process *row = process;

	(void)unused;
	return cgroup_home(names, row->cgroup, &row->named) ?: row->cgroup;
}

const char *html_cgroup_label(struct names *names, const void *cgroup, const void *unused)
{
	const struct cgroup *row = cgroup;

	(void)unused;
	return names_format(names, "%s%s", text_describe_cgroup(names, row),
			    row->dead ? " (removed)" : "");
}

const char *html_event_place(struct names *names, const void *event, const void *unused)
{
	const struct memory_event *row = event;

	(void)unused;
	return cgroup_label(names, row->cgroup, &row->named);
}
