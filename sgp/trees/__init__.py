"""The tree representation: random trees, operators, and the strategies and measurements that only trees have."""
