#!/bin/bash
# Inside the test cluster, starts a site of two more clusters, `east` and `west`, which share one slurmdbd.
# Each has one node. It prints "ready", and lasts until standard input closes.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
mkdir site site/database
cd site
trap 'kill -9 $(jobs -p)' EXIT
auth=$(grep ^AuthInfo "$SLURM_CONF")
host=$(hostname)

wait_for() {
    for _ in {1..600}; do
        "$@" &>/dev/null && return
        sleep 0.2
    done
    tail ./*.log >&2
    exit 1
}

is_idle() { sinfo --clusters="$1" --noheader --format=%t | grep -x idle; }

mariadbd --no-defaults --datadir="$PWD/database" --socket="$PWD/database.sock" --bind-address=127.0.0.1 \
    --skip-grant-tables --innodb-flush-log-at-trx-commit=0 &>database.log &

cat >slurmdbd.conf <<END
$auth
DbdHost=localhost
SlurmUser=$USER
PidFile=$PWD/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
END
chmod 600 slurmdbd.conf

port=17100
for name in east west; do
    mkdir $name ../spool-$name
    port=$((port + 10))
    grep -Ev '^(ClusterName|StateSaveLocation|SlurmctldPidFile|NodeName|PartitionName|MaxArraySize)' "$SLURM_CONF" >$name.conf
    cat >>$name.conf <<END
ClusterName=$name
SlurmctldPort=$port
StateSaveLocation=$PWD/$name
SlurmctldPidFile=$PWD/$name.pid
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$(sed -E 's/.*socket=([^,]*).*/\1/' <<<"$auth")
MaxArraySize=$([[ $name == east ]] && echo 3 || echo 2)
NodeName=$name NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=2
PartitionName=main Nodes=$name Default=YES State=UP
END
done

export SLURM_CONF=$PWD/east.conf
wait_for test -S database.sock
slurmdbd -D &>slurmdbd.log &
wait_for sacctmgr show clusters
for name in east west; do
    SLURM_CONF=$PWD/$name.conf slurmctld -D &>$name.log &
    SLURM_CONF=$PWD/$name.conf slurmd -D -N $name &>$name-node.log &
    wait_for is_idle $name
done
echo ready
cat >/dev/null
