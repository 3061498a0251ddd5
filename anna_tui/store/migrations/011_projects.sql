-- Every other table's `project` is an id from here. An id is a project's first folder, and never changes.
CREATE TABLE projects (
    project TEXT PRIMARY KEY,
    folder TEXT NOT NULL,  -- where it was last seen
    marks TEXT,  -- a JSON list, empty for a plain folder. NULL until anna has looked at the folder
    inode TEXT,
    origin TEXT,
    created REAL,
    missing_since REAL
) WITHOUT ROWID;
CREATE INDEX projects_by_folder ON projects (folder);
INSERT INTO projects (project, folder) SELECT project, project
FROM (SELECT project FROM sessions UNION SELECT project FROM decisions UNION SELECT project FROM briefs)
WHERE project NOT LIKE 'session:%';

-- The top of the session's working tree, as it was when the session began.
ALTER TABLE sessions ADD COLUMN root TEXT;
UPDATE sessions SET root = (
    SELECT json_extract(state, '$.checkout.root') FROM bookmarks WHERE session_id = sessions.id
) WHERE project NOT NULL;

-- Its project's id in the store that it was restored from, if that differed. Its records' ids come of that.
ALTER TABLE sessions ADD COLUMN former_project TEXT;
CREATE INDEX restored_sessions ON sessions (project, former_project) WHERE former_project NOT NULL;

-- Each folder that has been a working tree of a repository, so that it is known once it is gone.
CREATE TABLE worktrees (
    folder TEXT NOT NULL,
    project TEXT NOT NULL,
    is_main INTEGER NOT NULL,
    UNIQUE (folder, project)
);
CREATE INDEX worktrees_by_project ON worktrees (project);
INSERT INTO worktrees SELECT DISTINCT root, project, root = project FROM sessions WHERE root != '';
