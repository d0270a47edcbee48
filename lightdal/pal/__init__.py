"""PAL (Fang, Li and Cohn 2017): a deep Q-network decides which sentences of a stream to label."""

__all__: list[str] = []
