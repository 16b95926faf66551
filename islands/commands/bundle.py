"""sgp bundle"""

from argparse import Namespace

from islands.bundle import write_bundle
from islands.progress import Display
from sgp.errors import InputError
from sgp.record.segments import tables_in


def main(options: Namespace) -> int:
    out, destination = options.out.expanduser(), options.file.expanduser()
    if destination.suffix.lower() != ".zip":
        raise InputError(f"a bundle is a zip file; name it {destination.name}.zip")
    bundle = write_bundle(out, destination, with_data=not options.no_data)
    print(f"Wrote {destination}: {bundle.runs:,} run{'s' * (bundle.runs != 1)}, {destination.stat().st_size:,} bytes.")
    if bundle.modules:
        print(f"Plug-ins: {', '.join(bundle.modules)}")
    Display().say_some([f"Data: {data.name}" for data in bundle.data if not data.omission])
    Display().say_some([f"Digest only: {data.name} ({data.omission})" for data in bundle.data if data.omission])
    if options.no_data and bundle.data:
        has_samples = not {"predictions", "target_predictions"}.isdisjoint(tables_in(out))
        sampled = ", and up to 200 of the target's values for each run" * has_samples
        sampled += ", and up to six trajectories for each run" * ("trajectories" in tables_in(out))
        print(f"The record itself still shows the names of columns and categories{sampled}.")
    if bundle.unnoted_plans:
        print(
            f"The record lacks the code, data digests and text of {bundle.unnoted_plans:,} of its commands, which an "
            "earlier release ran. Type them again to add those; finished runs are not repeated."
        )
    return 0
