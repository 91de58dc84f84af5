#compdef memacct
# Completion of memacct for zsh. The program says what fits: see user/cli/complete.h.

local -a offer
local kind program=${(Q)words[1]}

offer=("${(@f)$(PATH=$PATH:/usr/local/sbin:/usr/sbin \
	${program/#\~\//$HOME/} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
kind=$offer[1]
shift offer

if [[ $kind == command* ]]; then
	shift ${kind#* } words
	(( CURRENT -= ${kind#* } ))
	_normal
	return
fi

compset -P 1 '--[^=]##='
[[ $kind != list ]] || compset -P '*,'
case $kind in
words | list)
	# _describe takes WORD:HELP, with a backslash before each colon and backslash.
	offer=("${(@)offer//\\/\\\\}")
	offer=("${(@)offer//:/\\:}")
	offer=("${(@)offer%$'\t'}")
	offer=("${(@)offer/$'\t'/:}")
	_describe memacct offer
	;;
pids) _pids ;;
files) _files ;;
folders) _files -/ ;;
*) return 1 ;;
esac
