# Completion of memacct for bash. The program says what fits: see user/cli/complete.h.
# shellcheck shell=bash

# Adds those of its lines that begin as $value does. Bash replaces only $replaced of $typed.
_memacct_offer() {
	local word head=${typed%"$value"}
	while IFS=$'\t' read -r word _; do
		printf -v word %q "$word"
		word=$head${word//\\,/,}
		if [[ $word == "$typed"* ]]; then
			COMPREPLY+=("${word:${#typed}-${#replaced}}")
		fi
	done
}

_memacct() {
	local line=${COMP_LINE:0:COMP_POINT} replaced=$2 words typed value kind index offer
	COMPREPLY=()

	# COMP_WORDS is also split at = : and @.
	read -ra words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=('')
	typed=${words[-1]}
	value=$typed
	[[ $typed != --*=* ]] || value=${typed#*=}

	offer=$(PATH=$PATH:/usr/local/sbin:/usr/sbin \
		"${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null) || return 0
	read -r kind _ <<<"$offer"
	[[ $kind != list ]] || value=${value##*,}
	case $kind in
	words | list) [[ $offer != *$'\n'* ]] || _memacct_offer <<<"${offer#*$'\n'}" ;;
	pids) _memacct_offer < <(cd /proc && compgen -G '[0-9]*') ;;
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	command)
		for index in "${!COMP_WORDS[@]}"; do
			[[ ${COMP_WORDS[index]} != -- ]] || break
		done
		if declare -F _command_offset >/dev/null; then
			_command_offset $((index + 1))
		elif ((COMP_CWORD == index + 1)) && [[ $typed != */* ]]; then
			_memacct_offer < <(compgen -c -- "$typed")
		else
			compopt -o default
		fi
		;;
	esac
}

complete -F _memacct memacct
