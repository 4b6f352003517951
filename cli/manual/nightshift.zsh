#compdef nightshift

local context state state_descr line
local -A opt_args
local -a verbs=(
    # @VERBS@
)

_arguments -C \
    '(-C --directory)'{-C,--directory}'[Work as if started there]:folder:_files -/' \
    '--config[Use this for nightshift.yml]:file:_files' \
    '--version[Print the version]' \
    '--help[Describe the command]' \
    '1:verb:->verb' \
    '*::argument:->argument' && return

case $state:$words[1] in
verb:*) _describe verb verbs ;;
# @OPTIONS@
esac
