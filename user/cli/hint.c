// SPDX-License-Identifier: MIT
/* Looks for a wrong word among the commands, the options and their values. */
#include "cli/hint.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/option_words.h"

#define NAME_BYTES 64
#define refuse(...) log_error(ERR_USAGE, __VA_ARGS__)

static void add_options(struct choices *names, const struct command *command, const char *prefix)
{
	for (enum option_id id = 0; id < OPTION_END; id++)
		if (command_takes(command, id) &&
		    strncmp(option_infos[id].name, prefix, strlen(prefix)) == 0)
			choices_add(names, option_infos[id].name, NULL, (int)id);
}

/* The name of the command's option for which `word` is a value, or NULL. */
static const char *option_with_value(const struct command *command, const char *word)
{
	for (enum option_id id = 0; id < OPTION_END; id++) {
		struct choices values = { 0 };

		if (id != OPTION_SORT && command_takes(command, id))
			option_offer(&(struct options){ .command = command }, id, &values);
		if (choices_find(&values, word))
			return option_infos[id].name;
	}
	return NULL;
}

/* The name of the option that was probably left out before `word`, or NULL. */
static const char *option_left_out(const struct command *command, const char *word)
{
	struct stat status;

	if (*word && !word[strspn(word, "0123456789")])
		return command_takes(command, OPTION_PID) ? option_infos[OPTION_PID].name : NULL;
	if (option_with_value(command, word))
		return option_with_value(command, word);
	if (command_takes(command, OPTION_FROM) && !stat(word, &status) && S_ISREG(status.st_mode))
		return option_infos[OPTION_FROM].name;
	if (command_takes(command, OPTION_DB))
		return !stat(word, &status) && S_ISDIR(status.st_mode) ?
			       option_infos[OPTION_DIR].name :
			       option_infos[OPTION_DB].name;
	return NULL;
}

int hint_unknown_command(const char *word)
{
	struct choices names = { 0 }, options = { 0 };
	const char *option = option_left_out(commands[0], word);

	for (const struct command *const *command = commands; *command; command++)
		choices_add(&names, (*command)->name, NULL, 0);
	add_options(&options, commands[0], word);
	if (choices_find(&options, word))
		return refuse("unknown command '%s'; did you mean --%s?", word, word);
	if (choices_nearest(&names, word))
		return refuse("unknown command '%s'%s", word, choices_hint(&names, word).text);
	if (option)
		return refuse("unknown command '%s'; did you mean --%s %s?", word, option, word);
	return refuse("unknown command '%s'; choose from %s", word, choices_join(&names).text);
}

static int refuse_foreign(const struct command *command, enum option_id id)
{
	struct choices takers = { 0 };

	if (id == OPTION_FROM && command->operand_kind == VALUE_FILE)
		return refuse("%s takes no --from; write memacct %s %s", command->name,
			      command->name, command->operands);
	for (const struct command *const *other = commands; *other; other++)
		if (command_takes(*other, id))
			choices_add(&takers, (*other)->name, NULL, 0);
	return refuse("%s takes no --%s; it is an option of %s", command->name,
		      option_infos[id].name, choices_join(&takers).text);
}

static const char *dashes_hint(const struct command *command)
{
	return command->operand_kind == VALUE_COMMAND ? "; put -- before a command to run" : "";
}

int hint_unknown_option(const struct command *command, const char *word)
{
	struct choices names = { 0 }, longer = { 0 };
	const char *meant;
	char name[NAME_BYTES];

	(void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	if (option_by_name(name) != OPTION_END)
		return refuse_foreign(command, option_by_name(name));
	add_options(&longer, command, name);
	if (*name && longer.count > 1)
		return refuse("option '--%s' is ambiguous; it is the start of %s", name,
			      choices_join(&longer).text);
	meant = option_with_value(command, name);
	if (meant)
		return refuse("unrecognized option '--%s'; did you mean --%s %s?", name, meant,
			      name);
	add_options(&names, command, "");
	meant = choices_nearest(&names, name);
	if (meant)
		return refuse("unrecognized option '--%s'; did you mean --%s?", name, meant);
	return refuse("unrecognized option '--%s'%s", name, dashes_hint(command));
}

int hint_unknown_letter(const struct command *command, char letter)
{
	struct choices longer = { 0 };

	if (option_by_letter(letter) != OPTION_END)
		return refuse_foreign(command, option_by_letter(letter));
	add_options(&longer, command, (char[]){ letter, '\0' });
	if (longer.count == 1)
		return refuse("unrecognized option '-%c'; did you mean --%s?%s", letter,
			      longer.items[0].word,
			      *dashes_hint(command) ? " Or put -- before a command to run" : "");
	return refuse("unrecognized option '-%c'%s", letter, dashes_hint(command));
}

int hint_missing_value(const struct options *options, enum option_id id)
{
	const struct option_info *info = &option_infos[id];
	struct choices values = { 0 };

	option_offer(options, id, &values);
	return refuse("--%s requires an argument: %s", info->name,
		      values.count ? choices_join(&values).text : info->value);
}

int hint_extra_operand(const struct options *options, const char *word)
{
	const struct command *command = options->command;
	const char *option = option_left_out(command, word);

	if (command == commands[0] && command_find(word))
		return refuse(
			"unexpected argument '%s'; the command comes first: memacct %s [OPTION...]",
			word, word);
	if (!option || options->given & UINT64_C(1) << option_by_name(option))
		return refuse("unexpected argument '%s'", word);
	/* As in `vmstat 1`. */
	if (option_by_name(option) == OPTION_PID && command_takes(command, OPTION_INTERVAL))
		return refuse("unexpected argument '%s'; did you mean --interval %s, or --pid %s?",
			      word, word, word);
	return refuse("unexpected argument '%s'; did you mean --%s %s?", word, option, word);
}
