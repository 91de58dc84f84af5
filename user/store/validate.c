// SPDX-License-Identifier: MIT
/* Refuses values that no machine can have given, before anything computes with them. */
#include "store/validate.h"

#include <inttypes.h>
#include <string.h>

#include "store/field.h"
#include "store/lists.h"

#define REAL_MAX 1e12
#define COLUMNS_MAX 32

/* Address space is not bounded by RAM, and each process can have all there is. */
#define SPACE_SUM_MAX (FIELD_MAX * 32)

/* The rows of one type. */
struct audit {
	const char *path;
	const struct row_type *type;
	const char *required;
	int64_t sums[COLUMNS_MAX];
};

static bool is_among(const char *words, const char *name)
{
	for (const char *at = words; (at = strstr(at, name)); at++)
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	return false;
}

/* Rows that the census counts itself. The kernel's counters can dip below zero. */
static bool is_counted(const struct row_type *type, const struct column *column)
{
	return !(column->traits & COLUMN_TRACED) &&
	       (type == &process_rows || type == &mapping_rows || type == &holding_rows ||
		type == &file_rows);
}

static bool amount_is_possible(struct audit *audit, const struct column *column, int64_t value)
{
	int64_t *sum = &audit->sums[(column - audit->type->columns.items) % COLUMNS_MAX];

	if (value < 0 && is_counted(audit->type, column))
		return false;
	/* Users choose these freely, and nothing adds them up. */
	if (is_among(" limit size high low min effective_limit swap_limit ", column->name))
		return value >= 0;
	if (llabs(value) > FIELD_MAX)
		return false;
	*sum += llabs(value);
	return *sum <= FIELD_MAX ||
	       (*sum <= SPACE_SUM_MAX && is_among(" virtual reserved ", column->name));
}

static bool is_possible(struct audit *audit, const struct column *column, const void *row)
{
	switch (column->type) {
	case COLUMN_REAL:
		return fabs(COLUMN_FIELD(double, column, row)) <= REAL_MAX;
	case COLUMN_ID:
		return llabs(COLUMN_FIELD(int64_t, column, row)) <= FIELD_MAX;
	case COLUMN_BYTES:
	case COLUMN_TALLY:
		return amount_is_possible(audit, column, COLUMN_FIELD(int64_t, column, row));
	default:
		return true;
	}
}

static int audit_row(struct audit *audit, const void *row)
{
	ARRAY_FOR_EACH(column, &audit->type->columns) {
		const bool known = column_is_known(column, row);
		struct column_text storage;

		if (!known && is_among(audit->required, column->name))
			return log_error(-EBADMSG, "%s is damaged: a row of %s has no %s",
					 audit->path, audit->type->name, column->name);
		if (known && !is_possible(audit, column, row))
			return log_error(-EBADMSG, "%s is damaged: %s cannot have a %s of %s",
					 audit->path, audit->type->name, column_path(column).text,
					 column_format(column, row, &storage));
	}
	return 0;
}

static int audit_single(const char *path, const struct row_type *type, const void *row)
{
	return audit_row(&(struct audit){ .path = path, .type = type, .required = "" }, row);
}

static int audit_list(const char *path, const struct list *list, struct snapshot *snapshot)
{
	const struct row_type *type = list->type;
	const struct array *rows = list_rows(list, snapshot);
	struct audit parents = { .path = path, .type = type, .required = list->required };
	struct audit audit = { .path = path, .type = type->child, .required = " pid via " };
	int err = 0;

	for (size_t i = 0; i < rows->count && !err; i++) {
		const void *row = row_at(type, rows, i);
		struct array *children = type->child ? list_children(type, row) : NULL;

		err = audit_row(&parents, row);
		for (size_t j = 0; children && j < children->count && !err; j++)
			err = audit_row(&audit, row_at(type->child, children, j));
		if (!err && list->references)
			references_make_set((struct references *)children);
	}
	return err;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

static int order_processes(const char *path, struct snapshot *snapshot)
{
	int64_t last = 0;

	ARRAY_SORT(&snapshot->processes, compare_pids);
	ARRAY_FOR_EACH(process, &snapshot->processes) {
		if (process->pid <= last)
			return log_error(-EBADMSG, "%s is damaged: pid %" PRId64 " is %s", path,
					 process->pid, last ? "listed twice" : "impossible");
		last = process->pid;
	}
	return 0;
}

static int compare_cgroups(const void *a, const void *b)
{
	const struct cgroup *first = a, *second = b;

	return strcmp(first->path ?: "", second->path ?: "") ?:
		       COMPARE(first->dead, second->dead) ?:
							    COMPARE(first->id, second->id);
}

/* Their names become keys and labels as they are. */
static int check_components(const char *path, const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(component, &snapshot->self)
		if (component->name[strspn(component->name,
					   "abcdefghijklmnopqrstuvwxyz0123456789_")])
			return log_error(-EBADMSG, "%s is damaged: self has a component '%s'", path,
					 component->name);
	return 0;
}

int validate_summary(const char *path, int64_t time_ns, const struct system *system)
{
	if (time_ns < 0)
		return log_error(-EBADMSG, "%s is damaged: a snapshot has no time", path);
	return audit_single(path, &system_row, system);
}

int validate_snapshot(const char *path, struct snapshot *snapshot)
{
	int err = snapshot->names.exhausted ? log_errno(-ENOMEM, "cannot load %s", path) : 0;

	if (!err)
		err = validate_summary(path, snapshot->time_ns, &snapshot->system);
	if (!err)
		err = audit_single(path, &origin_row, snapshot);
	if (!err)
		err = audit_single(path, &capture_row, snapshot);
	if (!err)
		err = audit_single(path, &trace_row, &snapshot->trace);
	for (enum list_id id = 0; id < LIST_COUNT && !err; id++)
		err = audit_list(path, &lists[id], snapshot);
	if (!err)
		err = order_processes(path, snapshot);
	ARRAY_SORT(&snapshot->cgroups, compare_cgroups);
	return err ? err : check_components(path, snapshot);
}
