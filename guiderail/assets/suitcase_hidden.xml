<!-- The scene in which hidden_hinge.py reshapes the lid for each episode. -->
<mujoco model="suitcase_hidden">
  <include file="suitcase.xml"/>

  <!-- The trees of bounding boxes would be those of the compiled lid. Each geom's own still holds. -->
  <option>
    <flag midphase="disable"/>
  </option>

  <sensor>
    <frameyaxis name="case_axis" objtype="xbody" objname="case"/>
  </sensor>
</mujoco>
