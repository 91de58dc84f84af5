// SPDX-License-Identifier: MIT
/* Opens the destination, has the result written, and commits it. */
#include "cli/write_result.h"

#include "base/cleanup.h"
#include "sinks/output_file.h"

int write_result(const struct options *options, result_writer write, const void *result)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	int err = output_file_open(options->output, &output);
	struct style style;

	if (err)
		return err;
	style = style_detect(output_file_fd(output));
	style.exact_bytes = options->given & OPTION(BYTES);
	err = write(output_file_stream(output), &style, result, options);
	return err ? log_errno(err, "cannot format the output") : output_file_commit(output);
}
