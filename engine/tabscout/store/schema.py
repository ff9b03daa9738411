"""The knowledge base's tables. Append a migration to change them; never edit one that has shipped."""

from sqlite_utils import Database, Migrations

migrations = Migrations("knowledge")


@migrations()
def create_tables(db: Database) -> None:
    tables = """
        CREATE TABLE datasets (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            family TEXT NOT NULL,
            outline TEXT NOT NULL,
            origin TEXT NOT NULL CHECK (origin IN ('bundled', 'user')),
            source TEXT NOT NULL,
            best_model TEXT,
            protocol INTEGER NOT NULL REFERENCES protocols,
            UNIQUE (origin, fingerprint)
        );
        CREATE TABLE protocols (id INTEGER PRIMARY KEY, version TEXT NOT NULL UNIQUE);
        CREATE TABLE models (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL, UNIQUE (name, version)
        );
        CREATE TABLE meta_features (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL, UNIQUE (name, version)
        );
        CREATE TABLE meta_feature_values (
            dataset INTEGER REFERENCES datasets ON DELETE CASCADE,
            meta_feature INTEGER REFERENCES meta_features,
            value REAL,
            PRIMARY KEY (dataset, meta_feature)
        ) WITHOUT ROWID;
        CREATE TABLE measurements (
            dataset INTEGER REFERENCES datasets ON DELETE CASCADE,
            complete INTEGER,
            model INTEGER REFERENCES models,
            repeat INTEGER,
            rows INTEGER,
            fit_seconds REAL NOT NULL,
            predict_seconds REAL NOT NULL,
            balanced_accuracy REAL,
            accuracy REAL,
            f1_macro REAL,
            roc_auc REAL,
            PRIMARY KEY (dataset, complete, model, repeat, rows)
        ) WITHOUT ROWID;
        CREATE TABLE switched_off (kind TEXT, name TEXT, PRIMARY KEY (kind, name));
        CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE meta_learners (name TEXT PRIMARY KEY, trained_on TEXT NOT NULL, arrays BLOB NOT NULL)
    """
    for statement in tables.split(";"):
        db.execute(statement)
