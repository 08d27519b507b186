"""What the seven-node graph says about a distribution."""

import pgmext as px
from course_models.checks import Check, yes_or_no
from course_models.displays import Working, graph_figure, question
from course_models.networks import joint_of, seven_node_graph, with_synthetic_tables
from pgmext.report import Heading


def work() -> Working:
    graph = seven_node_graph()
    edges = ", ".join(f"{parent} → {child}" for parent, child in graph.edges)
    yield question(
        f"A graph has the edges {edges}. Write down the factorisation and the independencies that "
        "it stands for. How many numbers do its CPDs need, if each variable has two states? How "
        "would you test the graph against a joint distribution?",
        graph_figure("The seven variables.", graph),
    )
    yield (
        "The graph claims that, once its parents are known, a variable is independent of "
        "everything that does not descend from it. If all those claims hold in a distribution, the "
        "graph is an I-map of it, and the distribution is the product of one CPD for each "
        "variable. We give the graph synthetic CPDs over two states, multiply them out, and test "
        "the result."
    )
    model = with_synthetic_tables(graph)
    joint = joint_of(model)
    check = px.check_imap(graph, joint)
    yield check
    free = sum(cpd.get_values().shape[1] for cpd in model.cpds)
    yield f"The CPDs need {free} numbers, where the joint needs {joint.values.size - 1}."
    yield Check("the graph is an I-map", yes_or_no(check.ok))

    fewer = seven_node_graph()
    fewer.remove_edge("x5", "x7")
    yield "Now remove the edge x5 → x7. The graph claims more, and one entry can refute it."
    yield px.check_imap(fewer, joint)

    yield Heading("From the joint distribution back to a graph")
    forwards = px.network_from_joint(joint, sorted(graph))
    backwards = px.network_from_joint(joint, sorted(graph, reverse=True))
    yield (
        "Apply the chain rule in some order, and drop each conditioning variable that makes no "
        f"difference. From x1 to x7, that leaves {len(forwards.edges)} edges. From x7 to x1, it "
        f"leaves {len(backwards.edges)}. Both graphs are minimal I-maps, but an I-map need not "
        "show every independence, and an order that puts causes first shows more of them here."
    )
    yield graph_figure("Minimal I-maps of one distribution, in two orders.", forwards, backwards)
    for node in sorted(graph):
        if parents := forwards.get_parents(node):
            yield Check(f"parents of {node}", ", ".join(sorted(parents)))
