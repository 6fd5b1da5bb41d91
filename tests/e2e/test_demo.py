from ls_backend.store.secrets import stored_secret


def test_the_demo_gets_a_project_ready_and_ctrl_c_stops_everything(demo):
    studio, backend = demo.urls
    password = stored_secret(demo.folder, "password")
    for words in (f"{studio}/projects/1/data", f"{backend}/workbench/1/", password):
        assert words in demo.said
    assert demo.doctor.returncode == 0, demo.doctor.stdout
    assert "Pre-labels come from round 1." in demo.doctor.stdout
    assert (demo.exit_code, demo.said.splitlines()[-1], demo.left_running) == (0, "Stopped.", [])
