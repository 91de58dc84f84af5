// SPDX-License-Identifier: MIT
/* The phrases that the report, history, top and watch share. */
#include "output/format/kill_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/cgroup_label.h"

const char *kill_victim_text(struct names *names, const struct memory_event *kill)
{
	const char *text = kill->comm ?: "a process";

	if (kill->pid != UNKNOWN)
		text = names_format(names, "%s (%" PRId64 ")", text, kill->pid);
	if (kill->resident != UNKNOWN)
		text = names_format(names, "%s, %s%s", text, text_size(kill->resident).text,
				    kill->cgroup ? "," : "");
	if (!kill->cgroup)
		return text;
	return names_format(names, "%s in %s", text,
			    cgroup_title(names, kill->cgroup, &kill->named));
}

const char *kill_cause_text(struct names *names, const struct memory_event *kill)
{
	const char *of_limit = kill->limit == UNKNOWN ?
				       "" :
				       names_format(names, " of %s", text_size(kill->limit).text);

	if (event_has_constraint(kill, CONSTRAINT_CGROUP) && kill->limit_cgroup)
		return names_format(names, "%s hit its limit%s",
				    cgroup_title(names, kill->limit_cgroup, &kill->named),
				    of_limit);
	if (event_has_constraint(kill, CONSTRAINT_CGROUP))
		return names_format(names, "a cgroup hit its limit%s", of_limit);
	if (event_has_constraint(kill, CONSTRAINT_MACHINE))
		return "the machine ran out of memory";
	if (event_has_constraint(kill, CONSTRAINT_CPUSET) ||
	    event_has_constraint(kill, CONSTRAINT_POLICY))
		return names_format(names, "a %s allowed only NUMA node %s, which ran out",
				    event_has_constraint(kill, CONSTRAINT_CPUSET) ? "cpuset" :
										    "memory policy",
				    kill->nodes ?: "?");
	return NULL;
}

const char *kill_text(struct names *names, const struct memory_event *kill)
{
	const char *victim = kill_victim_text(names, kill), *cause = kill_cause_text(names, kill);

	if (kill->with_group)
		return names_format(names, "%s with its whole group (memory.oom.group)", victim);
	/* A container's path is long enough once. */
	if (cause && kill->limit != UNKNOWN && kill->cgroup && kill->limit_cgroup &&
	    strcmp(kill->cgroup, kill->limit_cgroup) == 0)
		return names_format(names, "%s when that hit its limit of %s", victim,
				    text_size(kill->limit).text);
	return cause ? names_format(names, "%s: %s", victim, cause) : victim;
}
