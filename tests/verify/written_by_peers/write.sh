#!/bin/sh
# Writes the files beside it again. Needs JAGS, and CmdStan in $CMDSTAN.
set -e
here=$(cd "$(dirname "$0")" && pwd)
work=${1:-$(mktemp -d)}
cp -p "$here/known.stan" "$here/known.bug" "$work"
make -C "$CMDSTAN" "$work/known"
cd "$work"
for chain in 1 2; do
    ./known sample num_warmup=100 num_samples=200 save_warmup=1 thin=3 id=$chain \
        random seed=1 output file=stan_$chain.csv sig_figs=6
done
./known sample num_warmup=100 num_samples=20 random seed=2 output file=stan_other_run.csv
./known variational output_samples=20 random seed=1 output file=stan_advi.csv
./known optimize random seed=1 output file=stan_mode.csv
for chain in 1 2; do
    printf '".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- %s\n' $chain > seed$chain.R
done
cat > run.jags <<END
model in known.bug
compile, nchains(2)
parameters in seed1.R, chain(1)
parameters in seed2.R, chain(2)
initialize
update 10
monitor s
monitor m
monitor k
update 40
coda *
END
jags run.jags
cp stan_*.csv CODA*.txt "$here"
