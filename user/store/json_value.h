/* SPDX-License-Identifier: MIT */
/* JSON values as the fields of a row, in the spellings that other programs rewrite them to. */
#pragma once

#include <json.h>

#include "base/names.h"
#include "model/column.h"

/* Each returns false if the value has another type, or does not fit. */
bool json_value_integer(struct json_object *value, int64_t *out);
bool json_value_time(struct json_object *value, int64_t *epoch_ns);
bool json_value_field(struct json_object *value, const struct column *column, struct names *names,
		      void *row);

/* What the column's value should be, for a message: "an integer". */
const char *json_value_expected(const struct column *column);
