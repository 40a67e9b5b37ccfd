# shellcheck shell=sh
# Ends what Belay started, once its stdin closes. $1 is how the marks of those processes begin.
trap '' HUP INT TERM

groups=' '
while read -r order group; do
  case "$order$groups" in
    watch*) groups="$groups$group " ;;
    forget*" $group "*) groups="${groups%% "$group" *} ${groups#* "$group" }" ;;
  esac
done

for group in $groups; do
  kill -s KILL -- "-$group"
done

# On Linux, also those that left their group. One may fork meanwhile, so look until no new one is found.
killed=' '
found=yes
while [ -n "$found" ]; do
  found=
  # shellcheck disable=SC2013 # The paths hold no spaces.
  for limits in $(grep -ls "^Max file locks  *$1[0-9]\{10\} " /proc/[0-9]*/limits); do
    process=${limits#/proc/}
    process=${process%/limits}
    case "$killed" in *" $process "*) continue ;; esac
    kill -s KILL "$process"
    killed="$killed$process "
    found=yes
  done
done
